add_library(bench_race STATIC race.c)
target_link_libraries(bench_race PUBLIC qshard_cli_parts)

add_executable(splitter auto.c feed.c pair.c scale.c small.c splitter.c)
target_link_libraries(splitter PRIVATE bench_race Threads::Threads)

add_executable(costs costs.c recipe.c)
target_link_libraries(costs PRIVATE bench_race)

add_executable(qasm qasm.c)
target_link_libraries(qasm PRIVATE qshard::qshard m)
