# The objects stand apart so that tests/programs can link them around a spy.
add_library(qshard_cli_objects OBJECT
    agreement.c arguments.c bench.c contenders.c devices.c failure.c help.c inventory.c json.c
    main.c measure.c scoreboard.c step.c workload.c)
target_link_libraries(qshard_cli_objects PUBLIC qshard::qshard m)

add_executable(qshard_cli)
target_link_libraries(qshard_cli PRIVATE qshard_cli_objects)
set_target_properties(qshard_cli PROPERTIES OUTPUT_NAME qshard
                                            RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
