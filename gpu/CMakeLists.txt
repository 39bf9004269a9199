# The kernel source, in order. The files include nothing: OpenCL and CUDA both get them joined.
set(QSHARD_KERNEL_FILES
    ${PROJECT_SOURCE_DIR}/gpu/kernels/dialect.cl
    ${PROJECT_SOURCE_DIR}/src/compile/tape_records.h
    ${PROJECT_SOURCE_DIR}/gpu/records.h
    ${PROJECT_SOURCE_DIR}/src/run/tape_math.h
    ${PROJECT_SOURCE_DIR}/gpu/kernels/tape.cl
    ${PROJECT_SOURCE_DIR}/gpu/kernels/team.cl
    ${PROJECT_SOURCE_DIR}/gpu/kernels/gates.cl
    ${PROJECT_SOURCE_DIR}/gpu/kernels/measure.cl
    ${PROJECT_SOURCE_DIR}/gpu/kernels/sweep.cl
    ${PROJECT_SOURCE_DIR}/gpu/kernels/ceiling.cl
    PARENT_SCOPE)
