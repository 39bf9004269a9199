target_sources(qshard_core PRIVATE
  encode/emitter.c encode/encode.c encode/exchange.c encode/passes.c encode/schedule.c
  encode/tables.c
  runtime/executor.c runtime/launch.c runtime/peak_rate.c runtime/pipeline.c runtime/pipeline_slot.c
  runtime/scratch.c runtime/stored.c)

# The kernel source, in order. The files include nothing: OpenCL and CUDA both get them joined.
set(files
    gpu/kernels/dialect.cl
    src/base/operators.h
    src/compile/angle_records.h
    src/compile/state_records.h
    src/kernel/angle_math.h
    src/kernel/compensated_sum.h
    src/kernel/gate_math.h
    src/kernel/start_math.h
    src/kernel/readout_math.h
    src/kernel/philox.h
    src/kernel/shot_math.h
    gpu/records.h
    gpu/kernels/angles.cl
    gpu/kernels/sums.cl
    gpu/kernels/team.cl
    gpu/kernels/gates.cl
    gpu/kernels/measure.cl
    gpu/kernels/states.cl
    gpu/kernels/blocks.cl
    gpu/kernels/sweep.cl
    gpu/kernels/passes.cl
    gpu/kernels/embed.cl
    gpu/kernels/readout.cl
    gpu/kernels/peak_rate.cl)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
set(QSHARD_KERNEL_FILES ${files} PARENT_SCOPE)
