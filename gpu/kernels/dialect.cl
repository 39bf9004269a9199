/* All that differs between CUDA and OpenCL C, and the types that every kernel uses. */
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
/* In a wide circuit, items take turns at their group's sums in global memory. */
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | (QS_WIDE ? CLK_GLOBAL_MEM_FENCE : 0))
#define qs_sincos(angle, cosine, sine) (*(sine) = sincos(angle, cosine))
typedef ulong qs_uint64;
#if QS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#endif

/* Left to itself, NVIDIA's compiler gives the backward sweep over stored states so many registers
 * that a multiprocessor holds one group, not two. OpenCL gets that cap as an option of the build,
 * which counts only for kernels that do not fix their group's size. */
#if !(QS_NVIDIA && QS_STORED && !QS_DOUBLE)
#define QS_ADJOINT_ENTRY QS_ENTRY
#elif defined(__CUDACC__)
#define QS_ADJOINT_ENTRY extern "C" __global__ __launch_bounds__(GROUP_SIZE, 2)
#else
#define QS_ADJOINT_ENTRY __kernel
#endif

/* For long functions without a barrier, which use neither ITEM nor GROUP. A GPU must inline them to
 * keep states in registers. For a CPU, calling them builds the kernels several times faster. */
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
#define LONG_ITEM ((size_t)GROUP * GROUP_SIZE + ITEM) /* where there may be 2^32 or more */

#if QS_DOUBLE
typedef double real;
#else
typedef float real;
#endif
typedef real scalar, qs_number;

#define QS_LANES 1
#define QS_LANE(value, lane) (value)
#define qs_splat(number) ((real)(number))
#define qs_abs(value) fabs(value)
#define qs_dot(a, b) (popcount((a) & (b)) & 1)
#define qs_lowest_bit(mask) popcount(~(mask) & ((mask)-1))

/* A state in memory, for shot_math.h. */
typedef QS_GLOBAL real *qs_cells;
#define qs_cell(cells, index, part) (cells)[2 * (size_t)(index) + (part)]
#define qs_set_cell(cells, index, part, value) (qs_cell(cells, index, part) = (value))

/* Every kernel takes the same buffers, in the order of their roles in gpu/runtime/pipeline_slot.h.
 */
#define QS_BUFFERS                                                                                 \
    QS_GLOBAL const real *__restrict inputs, QS_GLOBAL const real *__restrict weights,             \
        QS_GLOBAL const real *__restrict cotangents, QS_GLOBAL real *outputs,                      \
        QS_GLOBAL real *input_grads, QS_GLOBAL real *weight_grads, QS_GLOBAL real *scratch,        \
        QS_GLOBAL const unsigned *__restrict tables

/* The array of some type at a place in the tables. */
#define TABLE(type, tables, place) ((QS_GLOBAL const type *)((tables) + (place)))

/* Hides how a pointer to global memory was made. NVIDIA's compiler would otherwise add its parts
 * again at every index, in four instructions where one does. */
#if defined(__CUDACC__)
#define keep_whole(pointer)                                                                        \
    asm("" : "+l"(pointer));                                                                       \
    __builtin_assume(__isGlobal(pointer))
#else
#define keep_whole(pointer) (void)0
#endif

#if QS_NVIDIA
/* Both compilers take inline PTX, and NVIDIA's OpenCL has no other way to these. */
QS_INLINE void warp_barrier(void) {
    asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}

/* The value of the item whose number differs from this one's by the bits of `distance`. */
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
