# The libFuzzer targets, which scripts/fuzz builds and runs. Without QSHARD_FUZZ each is only
# compiled, so that the compiler's warnings and the linters see it.
add_custom_target(fuzzers)

# Builds <name>.c as fuzz_<name>. Its first inputs are in <name>_seeds/, and its dictionary, if any,
# is <name>.dict. SOURCES, from the project's root, spare it a build of the backends.
function(add_fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(QSHARD_FUZZ)
    list(TRANSFORM arg_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
    add_executable(fuzz_${name} ${name}.c ${arg_SOURCES})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE qshard_internal ${arg_LIBRARIES})
endfunction()

add_library(fuzz_reading OBJECT reading.c)
target_link_libraries(fuzz_reading PUBLIC qshard_cli_tables)
add_fuzz_target(npy LIBRARIES fuzz_reading qshard_cli_tables)
add_fuzz_target(table LIBRARIES fuzz_reading qshard_cli_tables)

file(GLOB_RECURSE qasm_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/src/circuit/*.c ${PROJECT_SOURCE_DIR}/src/compile/*.c
     ${PROJECT_SOURCE_DIR}/src/qasm/*.c)
add_fuzz_target(qasm SOURCES ${qasm_sources} src/base/array.c src/base/error.c)
