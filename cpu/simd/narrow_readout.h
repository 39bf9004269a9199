/* Part of the SIMD body: the readouts of a narrow circuit, with one row in each lane. Both
 * functions set a readout's normalised outputs. Unless `cotangents` is NULL, they also add the
 * readout's term to the bra. */
#ifndef QS_CPU_SIMD_NARROW_READOUT_H
#define QS_CPU_SIMD_NARROW_READOUT_H

#include "cpu/simd/amplitudes.h"
#include "kernel/readout_math.h"
#include "kernel/start_math.h"

/* Outputs 2j and 2j + 1 are the real and imaginary parts of the amplitude of outcome j. */
static void read_state(const qs_readout *readout, const stored_amplitude *ket,
                       stored_amplitude *bra, real squared_norm, const real *cotangents,
                       real *outputs) {
    real normaliser = squared_norm;
    for (size_t l = 0; l < QS_LANES; l++)
        normaliser[l] = (scalar)(1 / sqrt((double)squared_norm[l]));
    for (size_t j = 0; !(j >> readout->bits); j++) {
        const uint32_t i = readout->origin ^ qs_readout_move(readout, 0, (uint32_t)j);
        outputs[2 * j] = normaliser * ket[i].re;
        outputs[2 * j + 1] = normaliser * get(&ket[i]).im;
        if (cotangents)
            add_to_bra(&bra[i], qs_splat(0.5),
                       (qs_amplitude){cotangents[2 * j], cotangents[2 * j + 1]});
    }
}

/* The probability of outcome j is a sum over the wires that are not read. Their values are visited
 * in Gray code order. */
static void read_probabilities(const qs_readout *readout, unsigned n_bits,
                               const stored_amplitude *ket, stored_amplitude *bra,
                               real squared_norm, const real *cotangents, real *outputs) {
    const real normaliser = 1 / squared_norm;
    const uint32_t *unread_masks = readout->x_masks + readout->bits;
    const uint32_t count = 1U << (n_bits - readout->bits);
    for (uint32_t j = 0; !(j >> readout->bits); j++) {
        qs_compensated_sum sum = qs_compensated_zero();
        uint32_t i = readout->origin ^ qs_readout_move(readout, 0, j);
        for (uint32_t visit = 1; visit <= count; i ^= unread_masks[qs_lowest_bit(visit++)]) {
            const qs_amplitude partner = get(&ket[i ^ readout->partner]);
            qs_kahan_add(&sum, qs_real_overlap(get(&ket[i]), partner));
            if (cotangents)
                add_to_bra(&bra[i], cotangents[readout->column + j], partner);
        }
        outputs[readout->column + j] = normaliser * sum.value;
    }
}

#endif
