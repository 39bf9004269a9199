/* Part of the SIMD body: a phase table, which applies many phase ops in one loop over a state or
 * tile.
 *
 * A phase op multiplies the amplitudes whose indices meet its conditions, which are parities. Let
 * b[0] to b[d - 1] be a basis of the span of all the group's condition masks, without their lane
 * bits. The product of the phases at vector v of the state then depends only on the d-bit number
 *
 *     e(v) = the sum over k of dot(b[k], v) * 2^k
 *
 * and on the lane. The table has 2^d entries, each a vector of amplitudes. It starts as all ones,
 * and the caller applies the ops to it as if it were a state of d bits. The state is then
 * multiplied once: ket[v] *= table[e(v)]. The group's walk gives e(0), e(1) and so on.
 *
 * The generator overlap of a phase op is the sum of Im(conj(bra[v]) * ket[v]) where its conditions
 * hold. Undoing a phase on both states leaves those products unchanged, so one loop serves all the
 * ops: it adds the products up by e(v), into s[e]. With a table of ones as the ket and a table of
 * -i * s[e] as the bra, each op then has the same overlap as on the states. */
#ifndef QS_CPU_SIMD_PHASE_TABLE_H
#define QS_CPU_SIMD_PHASE_TABLE_H

#include "cpu/schedule/gate_group.h"
#include "cpu/simd/amplitudes.h"

/* Each array has room for qs_phase_table_size entries. */
typedef struct phase_table {
    stored_amplitude *ket, *bra;
} phase_table;

static void fill_table(stored_amplitude *table, const qs_gate_group *group, double value) {
    for (size_t e = 0; !(e >> qs_bit_count(group->key)); e++)
        table[e] = (stored_amplitude){.re = qs_splat(value)};
}

/* An entry as the quaternion of a phase op that multiplies by it. */
QS_INLINE qs_quaternion entry_of(const phase_table *table, uint32_t entry) {
    const qs_amplitude phase = get(&table->ket[entry]);
    return (qs_quaternion){.w = phase.re, .z = -phase.im};
}

static void apply_table(const phase_table *table, const qs_gate_group *group,
                        stored_amplitude *ket) {
    EACH_INDEX (&group->walk) {
        put(&ket[visit - 1], qs_stay(get(&ket[visit - 1]), entry_of(table, i)));
    }
}

/* Multiplies both states by table->ket, which holds the inverse phases. It then leaves the two
 * tables as the ket and the bra from which the caller takes each op's overlap. */
static void undo_table(const phase_table *table, const qs_gate_group *group, stored_amplitude *ket,
                       stored_amplitude *bra) {
    fill_table(table->bra, group, 0);
    EACH_INDEX (&group->walk) {
        const qs_amplitude k = get(&ket[visit - 1]), b = get(&bra[visit - 1]);
        const qs_quaternion u = entry_of(table, i);
#if QS_PARTS == 2 /* a sign flip has no overlap */
        table->bra[i].im = table->bra[i].im - b.re * k.im + b.im * k.re;
#endif
        put(&ket[visit - 1], qs_stay(k, u));
        put(&bra[visit - 1], qs_stay(b, u));
    }
    fill_table(table->ket, group, 1);
}

#endif
