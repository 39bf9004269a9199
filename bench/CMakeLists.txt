add_library(bench_race STATIC race.c)
target_link_libraries(bench_race PUBLIC qshard_cli_parts)

add_executable(splitter auto.c feed.c pair.c scale.c small.c splitter.c)
target_link_libraries(splitter PRIVATE bench_race Threads::Threads)

add_executable(costs costs.c recipe.c)
target_link_libraries(costs PRIVATE bench_race)

add_executable(tables tables.c)
target_link_libraries(tables PRIVATE qshard_cli_parts)
target_compile_definitions(tables PRIVATE QSHARD="$<TARGET_FILE:qshard_cli>"
                                          EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(tables qshard_cli)

add_executable(qasm qasm.c)
target_link_libraries(qasm PRIVATE qshard::qshard m)
