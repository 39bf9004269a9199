# The benchmarks that are written in C. Each program is built as build/bench/NAME.
add_library(bench_race STATIC support/race.c)
target_include_directories(bench_race PUBLIC .)
target_link_libraries(bench_race PUBLIC qshard_cli_parts)

add_executable(splitter splitter/auto.c splitter/feed.c splitter/main.c splitter/pair.c
                        splitter/scale.c splitter/small.c)
target_link_libraries(splitter PRIVATE bench_race Threads::Threads)

add_executable(costs costs/main.c costs/recipe.c)
target_link_libraries(costs PRIVATE bench_race)

add_executable(tables input_output/tables.c)
target_link_libraries(tables PRIVATE qshard_cli_parts)
target_compile_definitions(tables PRIVATE QSHARD="$<TARGET_FILE:qshard_cli>"
                                          EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_dependencies(tables qshard_cli)

add_executable(qasm input_output/qasm.c)
target_link_libraries(qasm PRIVATE qshard::qshard m)
