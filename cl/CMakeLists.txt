# The kernel cache does not use OpenCL, so it is built and tested even without the backend.
target_sources(qshard_core PRIVATE cache.c)

if(NOT QSHARD_OPENCL)
  message(STATUS "OpenCL backend: left out, as QSHARD_OPENCL is off")
  return()
endif()

# A CUDA toolkit may hold the only copy of the headers.
include(${PROJECT_SOURCE_DIR}/cmake/FindNvcc.cmake)
find_path(QSHARD_OPENCL_INCLUDE_DIR CL/cl.h PATHS ${nvcc_include_dir} /usr/local/cuda/include
          DOC "The folder of CL/cl.h")
if(NOT QSHARD_OPENCL_INCLUDE_DIR)
  message(STATUS "OpenCL backend: left out, as CL/cl.h was not found "
                 "(install opencl-c-headers, or set QSHARD_OPENCL_INCLUDE_DIR)")
  return()
endif()
message(STATUS "OpenCL backend: built with the headers in ${QSHARD_OPENCL_INCLUDE_DIR}")

add_library(qshard_opencl OBJECT api.c backend.c context.c discover.c program.c queue.c)
target_link_libraries(qshard_opencl PRIVATE qshard_internal)
target_include_directories(qshard_opencl SYSTEM PRIVATE ${QSHARD_OPENCL_INCLUDE_DIR})

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
qshard_join_kernels(qshard_opencl kernels "${QSHARD_KERNEL_FILES}")
qshard_join_kernels(qshard_opencl shortcuts "${QSHARD_SHORTCUT_FILES}")
qshard_join_kernels(qshard_opencl mixed "${QSHARD_MIXED_FILES}")
qshard_embed(qshard_opencl qs_opencl_source ${PROJECT_BINARY_DIR}/kernels.cl)
qshard_embed(qshard_opencl qs_opencl_shortcut_source ${PROJECT_BINARY_DIR}/shortcuts.cl)
qshard_embed(qshard_opencl qs_opencl_mixed_source ${PROJECT_BINARY_DIR}/mixed.cl)

target_sources(qshard_core PRIVATE $<TARGET_OBJECTS:qshard_opencl>)
target_compile_definitions(qshard_core PUBLIC QS_WITH_OPENCL)
