# Finds out what a build for this machine alone needs. It sets `native_isa`, `native_has_cuda`, and
# `native_gpus`, which lists the architectures of the NVIDIA GPUs. Every run of CMake looks again.
try_run(probe_status probe_built ${PROJECT_BINARY_DIR}/probe
        ${PROJECT_SOURCE_DIR}/tools/probe_machine.c
        COMPILE_DEFINITIONS -D_GNU_SOURCE LINK_LIBRARIES ${CMAKE_DL_LIBS}
        COMPILE_OUTPUT_VARIABLE probe_log RUN_OUTPUT_VARIABLE probe_output)
# The driver may print messages of its own before the probe's output.
if(NOT probe_built OR NOT probe_status EQUAL 0
   OR NOT probe_output MATCHES "(baseline|avx2|avx512)(;cuda)?([;0-9]*)$")
  message(FATAL_ERROR "This machine could not be examined; pass -DQSHARD_NATIVE=OFF to build for "
                      "any machine.\n${probe_log}\n${probe_output}")
endif()
set(native_isa ${CMAKE_MATCH_1})
string(COMPARE EQUAL "${CMAKE_MATCH_2}" ";cuda" native_has_cuda)
set(native_gpus ${CMAKE_MATCH_3})
message(STATUS "CPU backend: built for ${native_isa} alone, as QSHARD_NATIVE is on")

# Sets `result` to those of nvcc's `supported` architectures, in rising order, that suit the GPUs:
# for each, the newest that is not newer than it. If the driver shows no GPU, or one older than all,
# the oldest is built, whose PTX the driver can compile for any later GPU.
function(qshard_native_architectures result supported)
  list(GET supported 0 oldest)
  set(chosen "")
  foreach(gpu IN LISTS native_gpus)
    set(best ${oldest})
    foreach(architecture IN LISTS supported)
      if(architecture LESS_EQUAL gpu)
        set(best ${architecture})
      endif()
    endforeach()
    list(APPEND chosen ${best})
  endforeach()
  if(NOT chosen)
    set(chosen ${oldest})
  endif()
  list(REMOVE_DUPLICATES chosen)
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()
