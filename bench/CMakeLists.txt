add_executable(splitter auto.c feed.c pair.c race.c scale.c small.c splitter.c)
target_link_libraries(splitter PRIVATE qshard_cli_parts Threads::Threads)
