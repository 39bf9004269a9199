add_executable(moons moons.c)
target_link_libraries(moons PRIVATE qshard::qshard m)
