# Tests of the CUDA backend, on a stand-in for the driver and, where there are any, on real GPUs.
if(NOT TARGET qshard_cuda)
  message(STATUS "CUDA tests: left out, as the CUDA backend is not built")
  return()
endif()

add_library(cuda_test_support STATIC
            support/capture.c support/gpu_call.c support/driver.c support/outcome.c)
target_include_directories(cuda_test_support SYSTEM PUBLIC ${QSHARD_CUDA_INCLUDE_DIR})
target_link_libraries(cuda_test_support PUBLIC test_support qshard ${CMAKE_DL_LIBS})

function(add_cuda_program name)
  add_executable(test_cuda_${name} test_${name}.c)
  target_link_libraries(test_cuda_${name} PRIVATE cuda_test_support)
endfunction()

function(add_cuda_run name)
  add_cmocka_run(cuda.${name} ${ARGN})
  set_property(TEST cuda.${name} PROPERTY TIMEOUT 900)
endfunction()

set(for_any_driver gpu_data gpu_outputs capture idle_memory reset kept_states many_rows tangents)
foreach(name IN LISTS for_any_driver)
  add_cuda_program(${name})
  add_cuda_run(${name}.real test_cuda_${name} real)
  set_property(TEST cuda.${name}.real PROPERTY SKIP_RETURN_CODE 77)
endforeach()

if(NOT TARGET qshard_opencl)
  message(STATUS "CUDA tests on the stand-in: left out, as the OpenCL backend is not built")
  return()
endif()

# It has the driver's name, so it gets a folder of its own and is never installed.
add_library(cuda_stand_in SHARED
            stand_in/gpus.c stand_in/controls.c stand_in/copies.c stand_in/entry.c
            stand_in/events.c stand_in/graphs.c stand_in/memory.c stand_in/modules.c
            stand_in/objects.c stand_in/pocl.c stand_in/streams.c stand_in/work.c)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
target_include_directories(cuda_stand_in PRIVATE .. ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cuda_stand_in SYSTEM PRIVATE ${QSHARD_CUDA_INCLUDE_DIR}
                                                        ${QSHARD_OPENCL_INCLUDE_DIR})
target_compile_definitions(cuda_stand_in PRIVATE KERNEL_SOURCE="${PROJECT_BINARY_DIR}/kernels.cl"
                                                 SHORTCUT_SOURCE="${PROJECT_BINARY_DIR}/shortcuts.cl"
                                                 MIXED_SOURCE="${PROJECT_BINARY_DIR}/mixed.cl"
                                                 TANGENT_SOURCE="${PROJECT_BINARY_DIR}/tangent.cl"
                                                 FATBIN_FOLDER="${PROJECT_BINARY_DIR}/cuda")
target_link_libraries(cuda_stand_in PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

set(for_the_stand_in stand_in gpus gpu_memory faults process)
foreach(name IN LISTS for_the_stand_in)
  add_cuda_program(${name})
endforeach()
target_include_directories(test_cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_cuda_stand_in
                           PRIVATE FATBIN="${PROJECT_BINARY_DIR}/cuda/float32_register_bits2.fatbin")

foreach(name IN LISTS for_the_stand_in for_any_driver)
  add_dependencies(test_cuda_${name} cuda_stand_in)
  add_cuda_run(${name} test_cuda_${name})
  set_property(TEST cuda.${name} PROPERTY LABELS stand-in)
  set_property(TEST cuda.${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
               LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:cuda_stand_in>)
endforeach()
