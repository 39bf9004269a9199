/* Unrolled loops and vectors of four reals, for the shortcuts and for mixed programs. */

#define EACH(i, count)                                                                             \
    QS_UNROLL                                                                                      \
    for (int i = 0; i < (count); i++)

/* Four reals, aligned so that they move in 16-byte accesses. */
typedef struct __attribute__((aligned(16))) four {
    real at[4];
} four;

QS_INLINE four four_zeros(void) {
    const four zeros = {{0, 0, 0, 0}};
    return zeros;
}
