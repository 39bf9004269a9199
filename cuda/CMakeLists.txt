set(QSHARD_CUDA_ARCHITECTURES "75;80;90;100;120" CACHE STRING
    "Compute capabilities to build CUDA kernels for; those that nvcc lacks are skipped")

if(NOT QSHARD_CUDA)
  message(STATUS "CUDA backend: left out, as QSHARD_CUDA is off")
  return()
endif()

if(QSHARD_NATIVE AND NOT native_has_cuda)
  message(STATUS "CUDA backend: left out, as QSHARD_NATIVE is on and NVIDIA's driver is missing")
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/FindNvcc.cmake)
if(NOT QSHARD_NVCC)
  message(STATUS "CUDA backend: left out, as nvcc is neither on PATH nor in /usr/local/cuda/bin "
                 "(install the CUDA toolkit, or set QSHARD_NVCC)")
  return()
endif()

find_path(QSHARD_CUDA_INCLUDE_DIR cuda.h HINTS ${nvcc_include_dir} DOC "The folder of cuda.h")
if(NOT QSHARD_CUDA_INCLUDE_DIR)
  message(STATUS "CUDA backend: left out, as cuda.h was not found (set QSHARD_CUDA_INCLUDE_DIR)")
  return()
endif()

# An nvcc that is too old, or lacks a C++ compiler that it accepts, must not break the build.
set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe.cu)
file(WRITE ${probe}
     "static_assert(CUDART_VERSION >= 11040, \"qshard needs CUDA 11.4 or later\");\n")
execute_process(COMMAND ${nvcc} -ptx ${probe} -o ${probe}.ptx
                RESULT_VARIABLE failure OUTPUT_VARIABLE log ERROR_VARIABLE log)
if(failure)
  message(STATUS "CUDA backend: left out, as ${nvcc} does not work (${failure}):\n${log}")
  return()
endif()

execute_process(COMMAND ${nvcc} --list-gpu-arch OUTPUT_VARIABLE supported)
string(REGEX MATCHALL "[0-9]+" supported "${supported}")
list(SORT supported COMPARE NATURAL)
set(architectures "")
foreach(architecture IN LISTS QSHARD_CUDA_ARCHITECTURES)
  if(architecture IN_LIST supported)
    list(APPEND architectures ${architecture})
  endif()
endforeach()
if(QSHARD_NATIVE)
  qshard_native_architectures(architectures "${supported}")
endif()
if(NOT architectures)
  message(STATUS "CUDA backend: left out, as QSHARD_CUDA_ARCHITECTURES is "
                 "\"${QSHARD_CUDA_ARCHITECTURES}\" and ${nvcc} supports only \"${supported}\"")
  return()
endif()
list(SORT architectures COMPARE NATURAL)
list(GET architectures 0 lowest)
list(GET supported 0 oldest)
list(JOIN architectures ", " listed)
message(STATUS "CUDA backend: built with ${nvcc} for ${listed}, and as PTX for ${lowest}")

# Every NVIDIA GPU allows work-groups of 2^8 work-items, so the kernels are built for no other size.
set(group_bits 8)

add_library(qshard_cuda OBJECT api.c backend.c caller_stream.c context.c discover.c enqueue.c
                               graph_cache.c modules.c part.c part_launch.c peer_copy.c queue.c
                               reset_recovery.c stream_state.c tangent.c)
target_link_libraries(qshard_cuda PRIVATE qshard_internal)
target_include_directories(qshard_cuda SYSTEM PRIVATE ${QSHARD_CUDA_INCLUDE_DIR})
target_compile_definitions(qshard_cuda PRIVATE QS_CUDA_GROUP_BITS=${group_bits}
                           QS_CUDA_LOWEST_ARCHITECTURE=${lowest} QS_CUDA_ARCHITECTURES="${listed}"
                           QS_CUDA_OLDEST_BUILDABLE=${oldest})

# The driver compiles the PTX for a GPU that none of the architectures fits.
set(flags -x cu -fatbin --threads 0 -Xfatbin=-compress-all -DQS_NVIDIA=1
          -DQS_GROUP_BITS=${group_bits} -gencode=arch=compute_${lowest},code=compute_${lowest})
foreach(architecture IN LISTS architectures)
  list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
if(QSHARD_WERROR)
  list(APPEND flags --Werror=all-warnings)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
qshard_join_kernels(qshard_cuda kernels "${QSHARD_KERNEL_FILES}")
qshard_join_kernels(qshard_cuda tangent "${QSHARD_TANGENT_FILES}")
qshard_join_kernels(qshard_cuda shortcuts "${QSHARD_SHORTCUT_FILES}")
qshard_join_kernels(qshard_cuda mixed "${QSHARD_MIXED_FILES}")

# Builds one module of gpu/driver.h into the array qs_cuda_<name>. Further arguments go to nvcc.
function(qshard_cuda_build name source)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  add_custom_command(
    OUTPUT ${image}
    COMMAND ${nvcc} ${flags} ${ARGN} ${PROJECT_BINARY_DIR}/${source} -o ${image}
    DEPENDS ${PROJECT_BINARY_DIR}/${source} ${nvcc}
    COMMENT "Building the CUDA module ${name}"
    VERBATIM)
  qshard_embed(qshard_cuda qs_cuda_${name} ${image})
endfunction()

# These use only some of the functions in the files that they share with the other modules.
set(allow_unused -Xcudafe=--diag_suppress=declared_but_not_referenced)
qshard_cuda_build(tangent tangent.cl -DQS_DOUBLE=1 ${allow_unused})
# The host chooses the kernels for tensor cores by the GPU, and before sm_80 they compile to nothing.
# So a GPU that none of the architectures fits must find PTX that has them.
set(tensor_core_ptx -gencode=arch=compute_80,code=compute_80)
qshard_cuda_build(float32_shortcuts shortcuts.cl -DQS_DOUBLE=0 ${allow_unused} ${tensor_core_ptx})
qshard_cuda_build(float64_shortcuts shortcuts.cl -DQS_DOUBLE=1 ${allow_unused})
qshard_cuda_build(float32_mixed mixed.cl -DQS_DOUBLE=0 -DQS_STORED=1 -DQS_REAL=1 ${allow_unused})
qshard_cuda_build(float64_mixed mixed.cl -DQS_DOUBLE=1 -DQS_STORED=1 -DQS_REAL=1 ${allow_unused})

function(qshard_cuda_module name double register_bits stored wide dense real)
  qshard_cuda_build(${name} kernels.cl -DQS_DOUBLE=${double} -DQS_REGISTER_BITS=${register_bits}
                    -DQS_STORED=${stored} -DQS_WIDE=${wide} -DQS_DENSE=${dense} -DQS_REAL=${real})
endfunction()

qshard_cuda_module(float32_register_bits2 0 2 0 0 0 0)
qshard_cuda_module(float32_register_bits4 0 4 0 0 0 0)
qshard_cuda_module(float32_stored 0 4 1 0 0 0)
qshard_cuda_module(float32_wide 0 4 1 1 0 0)
qshard_cuda_module(float32_stored_dense 0 4 1 0 1 0)
qshard_cuda_module(float32_wide_dense 0 4 1 1 1 0)
qshard_cuda_module(float64_register_bits2 1 2 0 0 0 0)
qshard_cuda_module(float64_register_bits4 1 4 0 0 0 0)
qshard_cuda_module(float64_stored 1 4 1 0 0 0)
qshard_cuda_module(float64_wide 1 4 1 1 0 0)
qshard_cuda_module(float64_stored_dense 1 4 1 0 1 0)
qshard_cuda_module(float64_wide_dense 1 4 1 1 1 0)
qshard_cuda_module(float32_real 0 4 0 0 0 1)
qshard_cuda_module(float32_wide_real 0 4 1 1 0 1)

target_sources(qshard_core PRIVATE $<TARGET_OBJECTS:qshard_cuda>)
target_compile_definitions(qshard_core PUBLIC QS_WITH_CUDA)
