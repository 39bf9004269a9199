cmake_minimum_required(VERSION 3.22)
project(qshard VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Batched state-vector quantum simulator with gradients")

option(QSHARD_OPENCL "Build the OpenCL backend if its headers are found" ON)
option(QSHARD_CUDA "Build the CUDA backend if nvcc is found" ON)
option(QSHARD_LIBCSV "Let the command read CSV if libcsv is found" ON)
option(QSHARD_PYTHON "Build the Python package, which needs Python's headers" OFF)
option(QSHARD_TESTS "Build the tests, which need cmocka" OFF)
option(QSHARD_BENCH "Build the programs in bench/" OFF)
option(QSHARD_FUZZ "Build the libFuzzer targets, which need Clang" OFF)
option(QSHARD_WERROR "Treat warnings as errors" OFF)
set(QSHARD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
# The tests need every instruction set and backend, whatever hardware the machine has.
include(CMakeDependentOption)
cmake_dependent_option(QSHARD_NATIVE "Build only for this machine's processor and GPUs" OFF
                       "NOT QSHARD_TESTS;NOT CMAKE_CROSSCOMPILING" OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
if(QSHARD_NATIVE)
  include(cmake/Native.cmake)
endif()

find_package(Threads REQUIRED)

# What every part of the library is compiled with.
add_library(qshard_internal INTERFACE)
target_include_directories(qshard_internal INTERFACE include src .)
target_link_libraries(qshard_internal INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})

# The whole library. Each folder adds its sources; tests of its inner parts link it directly.
add_library(qshard_core STATIC)
target_link_libraries(qshard_core PUBLIC qshard_internal)
include(cmake/Libgomp.cmake)
add_subdirectory(src)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(cl)
add_subdirectory(cuda)

add_library(qshard SHARED src/base/version.c)
add_library(qshard::qshard ALIAS qshard)
target_compile_definitions(qshard PRIVATE QS_VERSION="${PROJECT_VERSION}")
target_include_directories(qshard PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(qshard PRIVATE -Wl,--whole-archive qshard_core -Wl,--no-whole-archive)
target_link_options(qshard PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(qshard PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

add_subdirectory(src/cli)
if(QSHARD_PYTHON)
  add_subdirectory(python)
endif()

# A wheel holds only what python/ installs.
if(NOT SKBUILD)
  add_subdirectory(examples)
  add_subdirectory(tools)
  include(cmake/Install.cmake)
endif()

if(QSHARD_BENCH)
  add_subdirectory(bench)
endif()

if(QSHARD_TESTS OR QSHARD_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(QSHARD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
