# For those who work on qshard. It looks inside the library, and is not installed.
add_executable(print_program main.c print_cpu.c print_gpu.c print_mixed.c print_ops.c)
target_link_libraries(print_program PRIVATE qshard_core)
