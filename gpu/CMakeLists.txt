target_sources(qshard_core PRIVATE
  encode/addresses.c encode/constants.c encode/dense.c encode/emitter.c encode/encode.c
  encode/exchange.c encode/grouping.c encode/joins.c
  encode/passes.c encode/schedule.c encode/terms.c encode/wide_passes.c
  runtime/executor.c runtime/launch.c runtime/peak_rate.c runtime/pipeline.c runtime/pipeline_slot.c
  runtime/dense.c runtime/estimate.c runtime/plan.c runtime/scratch.c runtime/stored.c driver.c)

# The kernel source. OpenCL and CUDA both compile these files joined into one, in this order, so a
# file includes nothing and may use whatever the files before it define.
set(files
    gpu/kernels/dialect.cl
    src/base/operators.h
    src/base/unitarity.h
    src/compile/angle_records.h
    src/compile/state_records.h
    src/kernel/angle_math.h
    src/kernel/compensated_sum.h
    src/kernel/gate_math.h
    src/kernel/matrix_math.h
    src/kernel/start_math.h
    src/kernel/readout_math.h
    src/kernel/philox.h
    src/kernel/shot_math.h
    gpu/bytecode.h
    gpu/records.h
    gpu/kernels/angles.cl
    gpu/kernels/sums.cl
    gpu/kernels/amplitudes.cl
    gpu/kernels/team.cl
    gpu/kernels/exchange.cl
    gpu/kernels/team_sums.cl
    gpu/kernels/ops.cl
    gpu/kernels/measure.cl
    gpu/kernels/single_terms.cl
    gpu/kernels/states.cl
    gpu/kernels/kept.cl
    gpu/kernels/blocks.cl
    gpu/kernels/factor.cl
    gpu/kernels/complex_blocks.cl
    gpu/kernels/joins.cl
    gpu/kernels/real_blocks.cl
    gpu/kernels/prepare.cl
    gpu/kernels/per_row_blocks.cl
    gpu/kernels/signs.cl
    gpu/kernels/quads.cl
    gpu/kernels/sweep.cl
    gpu/kernels/narrow.cl
    gpu/kernels/wide.cl
    gpu/kernels/embed.cl
    gpu/kernels/readout.cl
    gpu/kernels/shots.cl
    gpu/kernels/matrices.cl
    gpu/kernels/products.cl
    gpu/kernels/peak_rate.cl)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
set(QSHARD_KERNEL_FILES ${files} PARENT_SCOPE)

target_sources(qshard_core PRIVATE
  encode/interpolation.c encode/linear.c encode/shortcut.c
  runtime/fixed_rows.c runtime/interpolation.c runtime/linear.c runtime/shortcut.c)

# The source of the shortcuts' modules, which is joined in the same way.
set(files
    gpu/kernels/dialect.cl
    src/kernel/compensated_sum.h
    gpu/shortcut_records.h
    gpu/kernels/fours.cl
    gpu/kernels/shortcuts/common.cl
    gpu/kernels/shortcuts/tensor_cores.cl
    gpu/kernels/shortcuts/grid.cl
    gpu/kernels/shortcuts/interpolate.cl
    gpu/kernels/shortcuts/tensor_interpolate.cl
    gpu/kernels/shortcuts/spread.cl
    gpu/kernels/shortcuts/real_product.cl
    gpu/kernels/shortcuts/linear.cl)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
set(QSHARD_SHORTCUT_FILES ${files} PARENT_SCOPE)

target_sources(qshard_core PRIVATE
  encode/mixed.c encode/mixed_exchange.c encode/mixed_passes.c encode/mixed_stages.c
  runtime/mixed.c runtime/mixed_scratch.c runtime/mixed_sweep.c)

# The source of the modules for mixed programs, which is joined in the same way.
set(files
    gpu/kernels/dialect.cl
    src/base/operators.h
    src/base/unitarity.h
    src/compile/angle_records.h
    src/compile/state_records.h
    src/compile/mixed/records.h
    src/kernel/angle_math.h
    src/kernel/compensated_sum.h
    src/kernel/transfer_math.h
    src/kernel/contraction_math.h
    src/kernel/readout_math.h
    src/kernel/philox.h
    src/kernel/shot_math.h
    gpu/records.h
    gpu/mixed_records.h
    gpu/kernels/fours.cl
    gpu/kernels/angles.cl
    gpu/kernels/sums.cl
    gpu/kernels/shots.cl
    gpu/kernels/mixed/tables.cl
    gpu/kernels/mixed/states.cl
    gpu/kernels/mixed/sums.cl
    gpu/kernels/mixed/ops.cl
    gpu/kernels/mixed/exchange.cl
    gpu/kernels/mixed/stages.cl
    gpu/kernels/mixed/passes.cl
    gpu/kernels/mixed/ends.cl
    gpu/kernels/mixed/linear.cl)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
set(QSHARD_MIXED_FILES ${files} PARENT_SCOPE)

# The source of the module that scales a tangent's arrays.
set(files
    gpu/kernels/dialect.cl
    src/base/operators.h
    src/compile/tangent_records.h
    src/kernel/tangent_math.h
    gpu/tangent_records.h
    gpu/kernels/tangent.cl)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/)
set(QSHARD_TANGENT_FILES ${files} PARENT_SCOPE)
