# Builds the GPU kernels into the library. Included, this file defines two functions; their build
# steps run it again as a script.

if(CMAKE_SCRIPT_MODE_FILE)
  if(ACTION STREQUAL "join")
    set(joined "")
    foreach(input IN LISTS INPUTS)
      file(RELATIVE_PATH name "${ROOT}" "${input}")
      file(READ "${input}" text)
      string(APPEND joined "#line 1 \"${name}\"\n${text}\n")
    endforeach()
    file(WRITE "${OUTPUT}" "${joined}")
  else()
    file(READ "${INPUT}" bytes HEX)
    string(REPEAT "." 32 line)
    string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
    string(REGEX REPLACE "[0-9a-f][0-9a-f]" "0x\\0," bytes "${bytes}")
    file(WRITE "${OUTPUT}" "_Alignas(16) const unsigned char ${NAME}[] = {\n${bytes}0};\n")
  endif()
  return()
endif()

include_guard(GLOBAL)

# Lets `target` use <name>.cl in the build's top folder. That file joins `files`, with #line
# directives so that compilers name the originals.
function(qshard_join_kernels target name files)
  set(joined ${PROJECT_BINARY_DIR}/${name}.cl)
  if(NOT TARGET qshard_${name}_source)
    add_custom_command(
      OUTPUT ${joined}
      COMMAND ${CMAKE_COMMAND} -DACTION=join -DROOT=${PROJECT_SOURCE_DIR} "-DINPUTS=${files}"
              -DOUTPUT=${joined} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      COMMENT "Joining ${name}.cl"
      VERBATIM)
    add_custom_target(qshard_${name}_source DEPENDS ${joined})
  endif()
  add_dependencies(${target} qshard_${name}_source)
endfunction()

# Gives `target` the array `const unsigned char name[]`: the bytes of `input`, and then a zero so
# that text is a string. It is aligned, since CUDA reads the headers of an image in place.
function(qshard_embed target name input)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  add_custom_command(
    OUTPUT ${source}
    COMMAND ${CMAKE_COMMAND} -DACTION=embed -DNAME=${name} -DINPUT=${input} -DOUTPUT=${source}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${input} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Embedding ${name}"
    VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
