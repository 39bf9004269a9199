find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(FATAL_ERROR "The tests need cmocka: install libcmocka-dev, or set CMOCKA_INCLUDE_DIR "
                      "and CMOCKA_LIBRARY")
endif()
if(NOT TARGET libcsv)
  message(FATAL_ERROR "The tests need libcsv: install libcsv-dev, and leave QSHARD_LIBCSV on")
endif()
add_library(cmocka UNKNOWN IMPORTED)
set_target_properties(cmocka PROPERTIES IMPORTED_LOCATION ${CMOCKA_LIBRARY}
                                        INTERFACE_INCLUDE_DIRECTORIES ${CMOCKA_INCLUDE_DIR})

# The oracle and the harness. They see only the public header; each test picks the library.
add_library(test_support STATIC
            support/call.c support/check.c support/device_list.c support/expect.c support/heap.c
            support/kept.c support/model.c support/model_circuit.c support/model_print.c support/oracle.c
            support/oracle_shots.c support/qasm.c support/qasm_refusal.c support/rng.c
            support/sample.c support/shots.c support/stock.c support/target.c support/textbook.c
            support/threaded.c support/unitary.c
            support/derivative.c support/jet.c support/oracle_jets.c
            support/channel.c support/oracle_mixed.c support/random_model.c support/random_noise.c)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_support PUBLIC cmocka Threads::Threads m)

set(QSHARD_TEST_CACHE ${CMAKE_CURRENT_BINARY_DIR}/cache CACHE PATH
    "Where the tests keep the OpenCL kernels that they build")
set(cache_environment QSHARD_CACHE_DIR=${QSHARD_TEST_CACHE}/qshard
                      POCL_CACHE_DIR=${QSHARD_TEST_CACHE}/pocl)

# Registers a run of a cmocka program.
function(add_cmocka_run name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${cache_environment} CMOCKA_MESSAGE_OUTPUT=stdout)
  # The library never prints, so any line fails but cmocka's "[  OK  ]..." and " 1 SKIPPED...".
  set_property(TEST ${name} PROPERTY FAIL_REGULAR_EXPRESSION "(^|\n)([^[ \n]|\\[[^ =]| [^0-9])")
endfunction()

# Builds and registers test_<name>.c, which lies in the folder of its subject. The linker sends the
# functions after WRAP to the test.
function(add_cmocka_test name library)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" WRAP)
  file(GLOB source CONFIGURE_DEPENDS */test_${name}.c)
  list(FILTER source EXCLUDE REGEX "/cuda/[^/]*$")
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE test_support ${library})
  list(TRANSFORM arg_WRAP PREPEND LINKER:--wrap=)
  target_link_options(test_${name} PRIVATE ${arg_WRAP})
  add_cmocka_run(${name} test_${name})
endfunction()

# The inner parts, without a device.
foreach(name IN ITEMS compile work_queue philox schedule dense_code wide_code sincos)
  add_cmocka_test(${name} qshard_core)
endforeach()
get_target_property(core_definitions qshard_core INTERFACE_COMPILE_DEFINITIONS)
if(QS_WITH_OPENCL IN_LIST core_definitions)
  add_cmocka_test(gpu_shortcuts qshard_core WRAP qs_gpu_launch_shortcut qs_linear_pays)
  add_cmocka_test(tangent_shortcuts qshard_core
                  WRAP qs_compile qs_linear_pays qs_gpu_launch_shortcut qs_gate_groups_add)
  add_cmocka_test(gpu_mixed qshard_core WRAP qs_gpu_launch_mixed)
  add_cmocka_test(opencl_cache qshard_core)
  add_cmocka_test(opencl_limits qshard_core WRAP qs_opencl_load)
  target_include_directories(test_opencl_limits SYSTEM PRIVATE ${QSHARD_OPENCL_INCLUDE_DIR})
  set_property(TEST opencl_limits PROPERTY SKIP_RETURN_CODE 77)
endif()

add_cmocka_test(cgroup qshard_core WRAP fopen)
add_cmocka_test(threads qshard_core WRAP pthread_create)
# It looks for the private copy of libgomp in its own folder.
set_property(TARGET test_threads PROPERTY RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_cmocka_test(signals qshard_core)
add_cmocka_test(rank qshard_core)
add_cmocka_test(auto qshard_core WRAP clock_gettime qs_choose_gpus qs_helper_start)
add_cmocka_test(failure qshard)
add_cmocka_test(linear qshard_core WRAP qs_linear_pays)
add_cmocka_test(shortcuts qshard_core WRAP qs_gate_groups_add)
target_sources(test_shortcuts PRIVATE cpu/plan_spy.c)
add_cmocka_test(plans qshard_core WRAP qs_cpu_narrow_run qs_cpu_wide_run)
add_cmocka_test(mixed_plans qshard_core
                WRAP qs_mixed_job_run malloc calloc realloc aligned_alloc free)
add_cmocka_test(term_groups qshard_core)
add_cmocka_test(real qshard_core)
add_cmocka_test(per_row_blocks qshard_core)
add_cmocka_test(table_numbers qshard_cli_parts)

# The public API, through the shared library.
foreach(name IN ITEMS oracle known_values gates angles outputs batches random_circuits rounding
                      devices splitter shares progress sharing races fork workers bad_circuits
                      bad_batches not_finite wide starts unitaries probabilities state jacobian
                      shots split_outputs bad_starts long_circuits qasm qasm_measure qasm_write
                      tour released operations excitations)
  add_cmocka_test(${name} qshard)
endforeach()
add_cmocka_test(mixed qshard)
add_cmocka_test(known_noise qshard)
add_cmocka_test(bad_channels qshard)
add_cmocka_test(mixed_program qshard_core WRAP malloc calloc realloc aligned_alloc free)
add_cmocka_test(few_rows qshard)
add_cmocka_test(tangent_results qshard)
add_cmocka_test(tangent_calls qshard_core WRAP malloc calloc realloc aligned_alloc free)
add_cmocka_test(kept qshard)
add_cmocka_test(matrices qshard)
add_cmocka_test(layers qshard)
set_property(TEST wide PROPERTY RUN_SERIAL ON) # it may fill a GPU's memory
set_property(TEST splitter shares APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread")
execute_process(COMMAND localedef -c -i ${CMAKE_CURRENT_SOURCE_DIR}/support/comma.locale
                        ${CMAKE_CURRENT_BINARY_DIR}/comma ERROR_QUIET)
set_property(TEST qasm APPEND PROPERTY ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})
# Small tiles take narrow circuits through many passes, for little work.
function(add_tiled_runs bits)
  foreach(name IN LISTS ARGN)
    add_cmocka_run(${name}_tiled test_${name})
    set_property(TEST ${name}_tiled APPEND PROPERTY ENVIRONMENT QSHARD_TILE_BITS=${bits})
  endforeach()
endfunction()
add_tiled_runs(7 tour random_circuits starts unitaries jacobian split_outputs excitations)
add_tiled_runs(7 layers matrices tangent_results)
add_tiled_runs(9 shortcuts)
add_tiled_runs(6 few_rows term_groups real)
add_tiled_runs(5 outputs probabilities state shots)
add_cmocka_run(workers_default_1 test_workers)
set_property(TEST workers_default_1 APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
set_property(TEST workers APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=2)

# The public API on a machine that lacks something. Only a static library can be wrapped.
foreach(name IN ITEMS no_memory footprint memory_cap endurance qasm_errors qasm_limits)
  add_cmocka_test(${name} qshard_core WRAP malloc calloc realloc aligned_alloc free)
endforeach()
add_cmocka_test(idle_memory qshard_core WRAP aligned_alloc fopen)
add_cmocka_test(missing_drivers qshard_core WRAP dlopen)
add_cmocka_run(missing_platform test_missing_drivers no-platform)

add_subdirectory(cuda)
add_subdirectory(programs)
if(QSHARD_PYTHON)
  add_subdirectory(python)
endif()
