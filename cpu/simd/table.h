/* Part of the SIMD body: a bundle of phases. They act on a small table of ones, as they would on a
 * state, and the state is then multiplied by that. For their sums, the state's products are added
 * up in a second table, which serves as a bra to the ones. */
#ifndef QS_CPU_SIMD_TABLE_H
#define QS_CPU_SIMD_TABLE_H

#include "cpu/schedule/gate_group.h"
#include "cpu/simd/sweep.h"

typedef struct phase_table {
    qs_amplitude *ket, *bra;
} phase_table;

static void fill_table(qs_amplitude *table, const qs_gate_group *group, double value) {
    for (size_t e = 0; !(e >> qs_bit_count(group->key)); e++)
        table[e] = (qs_amplitude){qs_splat(value), qs_splat(0)};
}

QS_INLINE qs_quaternion entry_of(const phase_table *table, uint32_t entry) {
    return (qs_quaternion){.w = table->ket[entry].re, .z = -table->ket[entry].im};
}

static void apply_table(const phase_table *table, const qs_gate_group *group, qs_amplitude *ket) {
    EACH_INDEX (&group->walk) {
        ket[visit - 1] = qs_stay(ket[visit - 1], entry_of(table, i));
    }
}

/* Multiplies both states by the table, and leaves it ready for the sums. */
static void undo_table(const phase_table *table, const qs_gate_group *group, qs_amplitude *ket,
                       qs_amplitude *bra) {
    fill_table(table->bra, group, 0);
    EACH_INDEX (&group->walk) {
        const qs_amplitude k = ket[visit - 1], b = bra[visit - 1];
        const qs_quaternion u = entry_of(table, i);
        table->bra[i].im = table->bra[i].im - b.re * k.im + b.im * k.re;
        ket[visit - 1] = qs_stay(k, u);
        bra[visit - 1] = qs_stay(b, u);
    }
    fill_table(table->ket, group, 1);
}

#endif
