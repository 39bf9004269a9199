target_sources(qshard_core PRIVATE
  backend.c call.c isa.c narrow.c peak_rate.c plan.c plan_cost.c plan_pair.c row_memory.c
  linear_call.c linear_plan.c wide.c wide_plan.c wide_threads.c
  mixed/call.c mixed/contraction.c mixed/fusion.c mixed/job.c mixed/linear_plan.c mixed/loops.c
  mixed/plan.c mixed/plans.c mixed/schedule.c mixed/shared_table.c mixed/structure.c
  mixed/support.c
  scalar/angles.c scalar/embed.c scalar/readout.c scalar/shots.c
  schedule/gate_group.c schedule/schedule.c schedule/term_group.c
  schedule/tile_conditions.c schedule/walk.c)

# Builds the SIMD body for one instruction set, in both precisions, for complex and for real states,
# and the body for mixed programs.
function(qshard_add_cpu_body isa vector_bytes)
  if(QSHARD_NATIVE AND NOT isa STREQUAL native_isa)
    return()
  endif()
  string(TOUPPER QS_WITH_${isa} is_built)
  set_property(SOURCE isa.c TARGET_DIRECTORY qshard_core APPEND PROPERTY COMPILE_DEFINITIONS ${is_built})
  foreach(type f32 f64 f32_real f64_real f32_mixed f64_mixed)
    set(body qshard_cpu_${isa}_${type})
    # Sanitizers make a body many times slower to build, so there one real body serves all sets.
    if(QSHARD_SANITIZE AND type MATCHES real AND NOT isa STREQUAL baseline AND NOT QSHARD_NATIVE)
      target_compile_definitions(qshard_core PRIVATE qs_cpu_${isa}_${type}=qs_cpu_baseline_${type})
      continue()
    endif()
    string(SUBSTRING ${type} 1 2 bits)
    if(type MATCHES mixed)
      add_library(${body} OBJECT mixed/simd/body.c)
      # It needs only some of the functions in the headers that the two bodies share.
      target_compile_options(${body} PRIVATE -Wno-unused-function)
    else()
      add_library(${body} OBJECT simd/body.c)
    endif()
    target_link_libraries(${body} PRIVATE qshard_internal)
    target_compile_definitions(${body} PRIVATE QS_BODY=qs_cpu_${isa}_${type} QS_REAL_BITS=${bits}
                                               QS_VECTOR_BYTES=${vector_bytes})
    target_compile_options(${body} PRIVATE -ffp-contract=fast ${ARGN})
    if(type MATCHES real) # the option lets the compiler drop the sums of imaginary parts, x + 0
      target_compile_definitions(${body} PRIVATE QS_PARTS=1)
      target_compile_options(${body} PRIVATE -fno-signed-zeros)
    else()
      target_compile_definitions(${body} PRIVATE QS_PARTS=2)
    endif()
    if(QSHARD_SANITIZE) # tracking the variables of its unrolled loops would take minutes
      target_compile_options(${body} PRIVATE -g1)
    endif()
    # These checks take minutes to compile, so only one body of each source has them.
    if(QSHARD_SANITIZE MATCHES address AND NOT body MATCHES "baseline_f32(_mixed)?$")
      target_compile_options(${body} PRIVATE -fno-sanitize-address-use-after-scope
                                             -fno-sanitize=null,alignment,pointer-overflow,object-size)
    endif()
    target_sources(qshard_core PRIVATE $<TARGET_OBJECTS:${body}>)
  endforeach()
endfunction()

qshard_add_cpu_body(baseline 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  qshard_add_cpu_body(avx2 32 -mavx2 -mfma)
  qshard_add_cpu_body(avx512 64 -mavx512f -mavx512dq -mfma -mprefer-vector-width=512)
endif()
