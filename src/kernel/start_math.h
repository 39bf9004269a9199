/* The arithmetic of embeddings and of their gradients, for every backend. The includer defines what
 * angle_math.h lists, and qs_abs(value).
 *
 * The user gives an embedding the amplitudes a[j], and the initial state is the tensor product of
 * all embeddings' normalised amplitudes:
 *
 *     scale     = sum of |Re a[j]| + |Im a[j]|            qs_start_load
 *     squares   = sum of |a[j] / scale|^2                 qs_start_measure
 *     given[j]  = shrink * a[j]                           qs_start_normalise
 *
 * Here shrink = 1 / (scale * sqrt(squares)), and the scale keeps the squares from overflow and
 * underflow. The gradient comes from the bra, once the backward sweep has undone every op. Let
 * others[i] be the product of the other embeddings' amplitudes at index i:
 *
 *     slopes[j] = sum of 2 * bra[i] * conj(others[i])     qs_start_add_slope
 *     along     = sum of Re(conj(given[j]) * slopes[j])   qs_start_along
 *     edge[j]   = shrink * (slopes[j] - along * given[j]) qs_start_finish
 *
 * The first of these sums runs over the indices i at which the embedding has its amplitude j.
 *
 * A function that takes a qs_share covers only some of the j, so that several work-items can divide
 * an embedding. The caller adds what the function returns over those work-items. */
#ifndef QS_KERNEL_START_MATH_H
#define QS_KERNEL_START_MATH_H

#ifndef QS_KERNEL
#include "kernel/compensated_sum.h"
#include "kernel/gate_math.h"
#endif

QS_INLINE real qs_squared(qs_amplitude a) {
    return a.re * a.re + a.im * a.im;
}

/* Returns Re(conj(a) b). */
QS_INLINE real qs_real_overlap(qs_amplitude a, qs_amplitude b) {
    return a.re * b.re + a.im * b.im;
}

/* The embeddings, with the values of QS_LANES rows. */
typedef struct qs_start_view {
    QS_GLOBAL const qs_embedding *embeddings;
    QS_GLOBAL const qs_operand *operands;
    unsigned n_embeddings, bits;
    QS_GLOBAL qs_amplitude *given;  /* the normalised amplitudes of all embeddings */
    QS_GLOBAL qs_amplitude *slopes; /* the gradient with respect to `given`, if trained */
    QS_GLOBAL real *shrinks;        /* one for each embedding */
} qs_start_view;

/* Points the view's three arrays into `memory`, which has QS_START_SIZE reals. */
QS_INLINE void qs_start_place(qs_start_view *start, QS_GLOBAL real *memory, size_t n_amplitudes) {
    start->shrinks = memory;
    start->given = (QS_GLOBAL qs_amplitude *)(memory + start->n_embeddings);
    start->slopes = start->given + n_amplitudes;
}

/* The amplitudes first, first + step, first + 2 * step and so on of one embedding. */
typedef struct qs_share {
    unsigned embedding, first, step;
} qs_share;

/* Loops over a share, with j as the index into `given` and `slopes`. */
#define QS_EACH_GIVEN(start, share)                                                                \
    for (unsigned j = (start)->embeddings[(share).embedding].first + (share).first,                \
                  end = j - (share).first + (start)->embeddings[(share).embedding].count;          \
         j < end; j += (share).step)

/* Evaluates the amplitudes into `given`, not yet normalised, and returns the share's part of
 * `scale`. */
QS_INLINE real qs_start_load(const qs_start_view *start, const qs_angles_view *angles,
                             qs_share share) {
    real scale = qs_splat(0);
    QS_EACH_GIVEN (start, share) {
        start->given[j].re = qs_operand_value(angles, start->operands[2 * j]);
        start->given[j].im = qs_operand_value(angles, start->operands[2 * j + 1]);
        scale += qs_abs(start->given[j].re) + qs_abs(start->given[j].im);
    }
    return scale;
}

/* Returns the share's part of `squares`. */
QS_INLINE real qs_start_measure(const qs_start_view *start, qs_share share, real scale) {
    const real unit = 1 / scale;
    qs_compensated_sum squares = qs_compensated_zero();
    QS_EACH_GIVEN (start, share) {
        const qs_amplitude scaled = {unit * start->given[j].re, unit * start->given[j].im};
        qs_kahan_add(&squares, qs_squared(scaled));
    }
    return squares.value;
}

/* Normalises `given`. If all of an embedding's amplitudes are zero, they become NaN. */
QS_INLINE void qs_start_normalise(const qs_start_view *start, qs_share share, real scale,
                                  real squares) {
    real length = squares;
    for (int l = 0; l < QS_LANES; l++)
        QS_LANE(length, l) = (scalar)sqrt((qs_number)QS_LANE(squares, l));
    const real shrink = 1 / scale / length;
    QS_EACH_GIVEN (start, share) {
        start->given[j].re *= shrink;
        start->given[j].im *= shrink;
    }
    if (share.first == 0)
        start->shrinks[share.embedding] = shrink;
}

/* The initial state's amplitude at an index, without the factor of embedding number `skipped`.
 * QS_NONE skips none. */
QS_INLINE qs_amplitude qs_start_at(const qs_start_view *start, size_t index, unsigned skipped) {
    const qs_amplitude zero = {qs_splat(0), qs_splat(0)};
    qs_amplitude product = {qs_splat(1), qs_splat(0)};
    if (index >> start->bits)
        return zero;
    for (unsigned e = 0; e < start->n_embeddings; e++) {
        const qs_embedding embedding = start->embeddings[e];
        const size_t j = index >> embedding.shift & (((size_t)1 << embedding.bits) - 1);
        if (e == skipped)
            continue;
        if (j >= embedding.count)
            return zero;
        const qs_amplitude a = product, b = start->given[embedding.first + j];
        product.re = a.re * b.re - a.im * b.im;
        product.im = a.re * b.im + a.im * b.re;
    }
    return product;
}

/* The index at which an embedding has its amplitude `j`, and whose remaining bits spell `rest`. */
QS_INLINE size_t qs_start_index(qs_embedding embedding, size_t j, size_t rest) {
    const size_t below = rest & (((size_t)1 << embedding.shift) - 1);
    return below | j << embedding.shift | (rest - below) << embedding.bits;
}

/* Adds the term for one index to an amplitude's slope, whose two parts are `re` and `im`. */
QS_INLINE void qs_start_add_slope(const qs_start_view *start, unsigned embedding, size_t index,
                                  qs_amplitude bra, qs_compensated_sum *re,
                                  qs_compensated_sum *im) {
    const qs_amplitude others = qs_start_at(start, index, embedding);
    qs_kahan_add(re, 2 * (bra.re * others.re + bra.im * others.im));
    qs_kahan_add(im, 2 * (bra.im * others.re - bra.re * others.im));
}

/* Returns the share's part of `along`. That component of the slopes would change only the length of
 * the amplitudes, which normalising undoes. */
QS_INLINE real qs_start_along(const qs_start_view *start, qs_share share) {
    qs_compensated_sum along = qs_compensated_zero();
    QS_EACH_GIVEN (start, share) {
        qs_kahan_add(&along, start->given[j].re * start->slopes[j].re +
                                 start->given[j].im * start->slopes[j].im);
    }
    return along.value;
}

/* Sets the edges of the amplitudes' real and imaginary parts. */
QS_INLINE void qs_start_finish(const qs_start_view *start, const qs_angles_view *angles,
                               qs_share share, real along) {
    const real shrink = start->shrinks[share.embedding];
    QS_EACH_GIVEN (start, share) {
        const unsigned re = start->operands[2 * j].edge, im = start->operands[2 * j + 1].edge;
        if (re != QS_NONE)
            angles->edges[re * angles->stride] =
                shrink * (start->slopes[j].re - along * start->given[j].re);
        if (im != QS_NONE)
            angles->edges[im * angles->stride] =
                shrink * (start->slopes[j].im - along * start->given[j].im);
    }
}

#ifndef QS_KERNEL
static inline size_t qs_start_size_of(const qs_program *program) {
    return QS_START_SIZE(program->row_angles.amplitudes.count / 2, program->embeddings.count,
                         program->trains_embeddings);
}

static inline qs_start_view qs_start_view_of(const qs_program *program, real *memory) {
    qs_start_view start = {.embeddings = program->embeddings.items,
                           .operands = program->row_angles.amplitudes.items,
                           .n_embeddings = (unsigned)program->embeddings.count,
                           .bits = program->embedded_bits};
    qs_start_place(&start, memory, program->row_angles.amplitudes.count / 2);
    return start;
}

/* Evaluates and normalises all embeddings, on one thread. */
static inline void qs_start_prepare_all(const qs_start_view *start, const qs_angles_view *angles) {
    for (qs_share all = {.step = 1}; all.embedding < start->n_embeddings; all.embedding++) {
        const real scale = qs_start_load(start, angles, all);
        qs_start_normalise(start, all, scale, qs_start_measure(start, all, scale));
    }
}

/* Sets the edges of all embeddings from their slopes, on one thread. */
static inline void qs_start_finish_all(const qs_start_view *start, const qs_angles_view *angles) {
    for (qs_share all = {.step = 1}; all.embedding < start->n_embeddings; all.embedding++)
        qs_start_finish(start, angles, all, qs_start_along(start, all));
}
#endif

#endif
