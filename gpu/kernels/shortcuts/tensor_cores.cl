/* Products on NVIDIA's tensor cores, with nearly the range and the digits of float32.
 *
 * A float32 x is split into `high`, which is x rounded to the 11 digits of a TF32, and `low`, which
 * is the rest. Then
 *
 *     x y = x.high y.high + (x y.low + x.low y),
 *
 * apart from 2^-22 of it. The two terms in brackets are small, so bfloat16 has digits enough for
 * them, and one instruction multiplies both. Both formats have float32's exponent, so nothing needs
 * scaling. A factor that is NaN, or above 4e34, gives NaN in the sum.
 *
 * Tensor cores truncate as they add. So a caller lets them add only some dozens of terms, and adds
 * up those sums itself. */
#if defined(__CUDACC__)
#define HAS_TENSOR_CORES (__CUDA_ARCH__ >= 800 && !QS_DOUBLE)
#else
#define HAS_TENSOR_CORES (QS_TENSOR_CORES && !QS_DOUBLE)
#define __float_as_uint as_uint
#define __uint_as_float as_float
#endif

#if HAS_TENSOR_CORES

/* `pair` has x and x.low as two bfloat16s, in opposite orders for a left and a right factor. */
typedef struct split_real {
    unsigned high, pair;
} split_real;

enum { LEFT, RIGHT };

QS_INLINE split_real split(real x, int side) {
    /* Adding 2^13 x rounds away the 13 lowest digits of x, and taking it off again is exact. */
    const real high = fma(x, -8192.0f, fma(x, 8192.0f, x)), low = x - high;
    split_real parts;
    parts.high = __float_as_uint(high);
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;"
        : "=r"(parts.pair)
        : "f"(side == LEFT ? low : x), "f"(side == LEFT ? x : low));
    return parts;
}

/* A warp adds the product of a 16 x 8 and an 8 x 8 matrix to 16 x 8 sums. For h, k and e below 2,
 * each lane has
 *
 *     left[h][k]      row TEAM + 8 h, column MEMBER + 4 k
 *     right[k]        row MEMBER + 4 k, column TEAM
 *     sums[h][e]      row TEAM + 8 h, column 2 MEMBER + e. */
QS_INLINE void add_product(real (*sums)[2], split_real (*left)[2], const split_real *right) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])
                 : "r"(left[0][0].pair), "r"(left[1][0].pair), "r"(left[0][1].pair),
                   "r"(left[1][1].pair), "r"(right[0].pair), "r"(right[1].pair));
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])
                 : "r"(left[0][0].high), "r"(left[1][0].high), "r"(left[0][1].high),
                   "r"(left[1][1].high), "r"(right[0].high), "r"(right[1].high));
}

/* Returns the `value` of one member of this lane's team. */
QS_INLINE real read_member(real value, unsigned member) {
    real other;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, 0xffffffff;"
                 : "=f"(other)
                 : "f"(value), "r"(4 * TEAM + member));
    return other;
}

#endif
