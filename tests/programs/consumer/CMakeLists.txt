# An outside project, built by the tests against an installed qshard.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)

find_package(qshard 0.1 REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE qshard::qshard)
