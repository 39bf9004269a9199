/* Everything that is spelled differently in CUDA and OpenCL C, and the types that all kernels use.
 * gpu/driver.h lists the macros that a build defines. ITEM is a work-item's number in its
 * work-group, GROUP is the work-group's number, and GROUPS is the number of work-groups. */
#define QS_KERNEL

#ifdef __CUDACC__
#define QS_ENTRY extern "C" __global__ __launch_bounds__(GROUP_SIZE)
#define QS_FUNCTION static __device__
#define QS_INLINE static __device__ __forceinline__
#define QS_GLOBAL
#define QS_LOCAL
#define QS_SHARED __shared__
#define ITEM threadIdx.x
#define GROUP blockIdx.x
#define GROUPS gridDim.x
#define group_barrier() __syncthreads()
#define global_barrier() __syncthreads()
#define popcount __popc
typedef unsigned long long qs_uint64;
#define qs_sincos(angle, cosine, sine) sincos(angle, sine, cosine)
#else
#define QS_ENTRY __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define QS_FUNCTION static
#define QS_INLINE static inline __attribute__((always_inline))
#define QS_GLOBAL __global
#define QS_LOCAL __local
#define QS_SHARED __local
#define ITEM ((unsigned)get_local_id(0))
#define GROUP ((unsigned)get_group_id(0))
#define GROUPS ((unsigned)get_num_groups(0))
/* In a wide circuit, different work-items update the same accumulator in global memory in turn. */
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | (QS_WIDE ? CLK_GLOBAL_MEM_FENCE : 0))
#define global_barrier() barrier(CLK_GLOBAL_MEM_FENCE)
#define qs_sincos(angle, cosine, sine) (*(sine) = sincos(angle, cosine))
typedef ulong qs_uint64;
#if QS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#endif

/* Left to itself, NVIDIA's compiler gives the backward sweep so many registers that a
 * multiprocessor holds one work-group, not two, and likewise too many over real states. CUDA limits
 * the registers by launch bounds. OpenCL limits them by a build option, which applies only to
 * kernels that do not fix the size of their work-group. */
#if !(QS_NVIDIA && QS_REGISTER_BITS == 4 && !QS_DOUBLE)
#define QS_ADJOINT_ENTRY QS_ENTRY
#elif defined(__CUDACC__)
#define QS_ADJOINT_ENTRY extern "C" __global__ __launch_bounds__(GROUP_SIZE, QS_REAL ? 4 : 2)
#else
#define QS_ADJOINT_ENTRY __kernel
#endif

/* Per-row blocks would likewise cost the forward sweep of every narrow circuit a work-group. */
#if defined(__CUDACC__) && QS_REGISTER_BITS == 4 && !QS_DOUBLE && !QS_DENSE && !QS_REAL
#define QS_FORWARD_ENTRY extern "C" __global__ __launch_bounds__(GROUP_SIZE, 4)
#else
#define QS_FORWARD_ENTRY QS_ENTRY
#endif

/* QS_LEAF marks a long function that has no barrier and uses neither ITEM nor GROUP. A GPU must
 * inline such a function to keep states in registers. On a CPU device it is not inlined, which
 * builds the kernels several times faster. */
#if !defined(__CUDACC__) && (defined(__x86_64__) || defined(__aarch64__))
#define QS_LEAF static __attribute__((noinline))
#else
#define QS_LEAF QS_INLINE
#endif

/* OpenCL C 1.2 has no _Static_assert. */
#define QS_ASSERT(name, condition) typedef char name[(condition) ? 1 : -1]

#define QS_UNROLL _Pragma("unroll")
#define QS_NO_UNROLL _Pragma("unroll 1")
#define GROUP_SIZE (1U << QS_GROUP_BITS)
#define GLOBAL_ITEM (GROUP * GROUP_SIZE + ITEM)
#define LONG_ITEM                                                                                  \
    ((size_t)GROUP * GROUP_SIZE + ITEM) /* for launches of 2^32 work-items or more                 \
                                         */

#if QS_DOUBLE
typedef double real;
#else
typedef float real;
#endif
typedef real scalar, qs_number;

/* What kernel/angle_math.h and the headers after it need. A work-item computes one row. */
#define QS_LANES 1
#define QS_LANE(value, lane) (value)
#define qs_splat(number) ((real)(number))
#define qs_abs(value) fabs(value)
#define qs_dot(a, b) (popcount((a) & (b)) & 1)
#define qs_lowest_bit(mask) popcount(~(mask) & ((mask)-1))

/* A stored state, as kernel/shot_math.h reads and writes it. */
typedef QS_GLOBAL real *qs_cells;
#define QS_CELL_AT(cells, index, part) (cells)[((size_t)(index) << !QS_REAL) + (part)]
#define qs_cell(cells, index, part) (QS_REAL && (part) ? 0 : QS_CELL_AT(cells, index, part))
#define qs_set_cell(cells, index, part, value) (QS_CELL_AT(cells, index, part) = (value))

/* Every kernel takes the same buffers, in the order given in gpu/runtime/pipeline_slot.h. */
#define QS_BUFFERS                                                                                 \
    QS_GLOBAL const real *__restrict inputs, QS_GLOBAL const real *__restrict weights,             \
        QS_GLOBAL const real *__restrict cotangents, QS_GLOBAL real *outputs,                      \
        QS_GLOBAL real *input_grads, QS_GLOBAL real *weight_grads, QS_GLOBAL real *scratch,        \
        QS_GLOBAL const unsigned *__restrict constants, QS_GLOBAL real *kept

/* The array of `type` at an offset in the constant data. */
#define CONSTANTS(type, constants, offset) ((QS_GLOBAL const type *)((constants) + (offset)))

/* Hides from the compiler how a pointer to global memory was computed. NVIDIA's compiler would
 * otherwise repeat that computation at every access, in four instructions where one is enough. */
#if defined(__CUDACC__)
#define keep_opaque(pointer)                                                                       \
    asm("" : "+l"(pointer));                                                                       \
    __builtin_assume(__isGlobal(pointer))
#else
#define keep_opaque(pointer) (void)0
#endif

#if QS_NVIDIA
/* nvcc and NVIDIA's OpenCL both take inline PTX, which is OpenCL's only way to warp barriers and
 * shuffles. */
QS_INLINE void warp_barrier(void) {
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* Whether something holds for all work-items of the warp. */
QS_INLINE bool warp_all(bool holds) {
    unsigned all;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.all.pred p, p, 0xffffffff;"
                 "selp.u32 %0, 1, 0, p; }"
                 : "=r"(all)
                 : "r"((unsigned)holds));
    return all;
}

/* Returns the `value` of work-item ITEM ^ distance, which must be in the same warp. */
QS_INLINE real warp_swap(real value, unsigned distance) {
    real other;
#if QS_DOUBLE
    asm volatile("{ .reg .b32 low, high; mov.b64 {low, high}, %1;"
                 "shfl.sync.bfly.b32 low, low, %2, 31, 0xffffffff;"
                 "shfl.sync.bfly.b32 high, high, %2, 31, 0xffffffff;"
                 "mov.b64 %0, {low, high}; }"
                 : "=d"(other)
                 : "d"(value), "r"(distance));
#else
    asm volatile("shfl.sync.bfly.b32 %0, %1, %2, 31, 0xffffffff;"
                 : "=f"(other)
                 : "f"(value), "r"(distance));
#endif
    return other;
}
#endif
