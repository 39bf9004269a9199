# All but main stands apart, for bench/ to reuse and for tests/programs to link around a spy.
add_library(qshard_cli_parts STATIC
    agreement.c arguments.c bench.c contenders.c devices.c failure.c help.c inventory.c json.c
    measure.c report.c scoreboard.c step.c workload.c)
target_include_directories(qshard_cli_parts INTERFACE .)
target_link_libraries(qshard_cli_parts PUBLIC qshard::qshard m)

add_executable(qshard_cli main.c)
target_link_libraries(qshard_cli PRIVATE qshard_cli_parts)
set_target_properties(qshard_cli PROPERTIES OUTPUT_NAME qshard
                                            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
