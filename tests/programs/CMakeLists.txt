# Tests of what users run and install, from the outside.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(PKG_CONFIG_EXECUTABLE NAMES pkg-config pkgconf)

add_library(spy OBJECT spy.c)
target_link_libraries(spy PUBLIC qshard::qshard m)
target_link_options(spy INTERFACE LINKER:--wrap=qs_simulator_create LINKER:--wrap=qs_simulator_run
                                  LINKER:--wrap=qs_simulator_report LINKER:--wrap=qs_backend_devices)
add_executable(qshard_spied ${PROJECT_SOURCE_DIR}/src/cli/main.c)
target_link_libraries(qshard_spied PRIVATE spy qshard_cli_parts)
add_executable(moons_spied ${PROJECT_SOURCE_DIR}/examples/moons.c)
target_link_libraries(moons_spied PRIVATE spy)
# This program defines the CSV format itself, so the linker leaves out the real reader.
add_executable(qshard_without_libcsv ${PROJECT_SOURCE_DIR}/src/cli/table/no_csv_reader.c
                                     $<TARGET_OBJECTS:qshard_cli>)
target_link_libraries(qshard_without_libcsv PRIVATE qshard_cli_parts)
# clang-tidy misreads va_start in a file that it is given twice.
set_target_properties(qshard_spied moons_spied PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# The tests build the consumer themselves. This target only shows it to the linter.
add_library(consumer_for_lint OBJECT EXCLUDE_FROM_ALL consumer/main.c)
target_link_libraries(consumer_for_lint PRIVATE qshard::qshard)

# A sanitized library loads only into a program that is linked with the same sanitizers.
if(QSHARD_SANITIZE)
  set(consumer_flags -fsanitize=${QSHARD_SANITIZE})
endif()
if(QSHARD_BENCH)
  set(splitter $<TARGET_FILE:splitter>)
  set(costs $<TARGET_FILE:costs>)
  set(tables $<TARGET_FILE:tables>)
endif()
if(TARGET qshard_cuda)
  set(nvcc ${QSHARD_NVCC})
endif()
set(settings ${CMAKE_CURRENT_BINARY_DIR}/settings-$<CONFIG>.ini)
file(GENERATE OUTPUT ${settings} CONTENT "[build]
version = ${PROJECT_VERSION}
source_dir = ${PROJECT_SOURCE_DIR}
build_dir = ${PROJECT_BINARY_DIR}
config = $<CONFIG>
library = $<TARGET_FILE:qshard>
qshard = $<TARGET_FILE:qshard_cli>
qshard_spied = $<TARGET_FILE:qshard_spied>
qshard_without_libcsv = $<TARGET_FILE:qshard_without_libcsv>
print_program = $<TARGET_FILE:print_program>
moons = $<TARGET_FILE:moons>
moons_spied = $<TARGET_FILE:moons_spied>
splitter = ${splitter}
costs = ${costs}
tables = ${tables}
bindir = ${CMAKE_INSTALL_BINDIR}
libdir = ${CMAKE_INSTALL_LIBDIR}
includedir = ${CMAKE_INSTALL_INCLUDEDIR}
mandir = ${CMAKE_INSTALL_MANDIR}
cmake = ${CMAKE_COMMAND}
generator = ${CMAKE_GENERATOR}
cc = ${CMAKE_C_COMPILER}
nvcc = ${nvcc}
consumer_flags = ${consumer_flags}
nm = ${CMAKE_NM}
readelf = ${CMAKE_READELF}
pkg_config = ${PKG_CONFIG_EXECUTABLE}
")

function(add_program_test name)
  add_test(NAME programs.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST programs.${name} PROPERTY ENVIRONMENT
               QSHARD_TEST_SETTINGS=${settings} ${cache_environment})
endfunction()

foreach(name IN ITEMS bench binding command csv destination devices install library memory moons
                      native npy pkg_config print_program released run weights workloads)
  add_program_test(${name})
endforeach()
if(QSHARD_BENCH)
  add_program_test(claims)
endif()

# Each install rewrites the build folder's install_manifest.txt.
set_tests_properties(programs.install programs.pkg_config PROPERTIES RESOURCE_LOCK install)
if(NOT PKG_CONFIG_EXECUTABLE)
  message(STATUS "pkg-config was not found: the test of qshard.pc is disabled")
  set_tests_properties(programs.pkg_config PROPERTIES DISABLED ON)
endif()
