/* Part of the SIMD body: measures a term group, the Pauli terms with one X mask, in one loop over a
 * state or a tile, and adds their part to the bra.
 *
 * Take a pair of amplitudes a = ket[i] and b = ket[i ^ x], and let s = (-1)^dot(z, i) be a term's
 * sign there. The pair adds 2 s Re(conj(a) b) to the expectation of a real term, and -2 s
 * Im(conj(a) b) to that of an imaginary one. Let d be the sum of s * weight over the terms, times
 * the imaginary unit for the imaginary ones, where a weight is a coefficient times a cotangent.
 * The pair then adds d b to bra[i], and conj(d) a to bra[i ^ x].
 *
 * schedule/term_group.h orders the pairs into sections, and gives each pair of a section an entry
 * of a small table, such that the pairs of one entry have the same signs. A Walsh-Hadamard
 * transform of the weights gives each entry's d. The loop replaces that by the entry's sum of
 * conj(a) b, and a second transform gives each term's sum. A term thus costs a few operations for
 * each section, and nothing for each pair. */
#ifndef QS_CPU_SIMD_TERM_GROUPS_H
#define QS_CPU_SIMD_TERM_GROUPS_H

#include "cpu/schedule/term_group.h"
#include "cpu/simd/diagonal_terms.h"

typedef struct term_job {
    const qs_term_group *group;
    const qs_program_term *terms;
    const uint8_t *keys;
    unsigned lane_bits; /* 0 in a narrow plan */
    const stored_amplitude *ket;
    stored_amplitude *bra; /* NULL without a backward sweep */
} term_job;

/* Which variant of the loop runs. The fields are constants once the functions are inlined. */
typedef struct term_form {
    bool has_bra, has_imaginary;
    bool crosses; /* the X mask has lane bits */
} term_form;

/* Returns sum + d * a. */
QS_INLINE qs_amplitude add_scaled(qs_amplitude sum, qs_amplitude d, qs_amplitude a,
                                  term_form form) {
    sum = (qs_amplitude){sum.re + d.re * a.re, sum.im + d.re * a.im};
    return form.has_imaginary ? (qs_amplitude){sum.re - d.im * a.im, sum.im + d.im * a.re} : sum;
}

/* The states and the X mask, as the loop over a section reads them. */
typedef struct term_pairs {
    const stored_amplitude *ket;
    stored_amplitude *bra;
    uint32_t x_vectors; /* the part of the mask that acts on the numbers of vectors */
    real_bits partners; /* the lane that is paired with each lane */
} term_pairs;

QS_INLINE qs_amplitude swap_partners(const term_pairs *pairs, qs_amplitude value, term_form form) {
    return form.crosses ? permute(value, pairs->partners) : value;
}

/* Adds the conjugate of conj(a) b to `sum` for the pairs of the vector i, and their part to the
 * bra. */
QS_INLINE void visit_pairs(const term_pairs *pairs, uint32_t i, qs_amplitude d, qs_amplitude *sum,
                           term_form form) {
    const uint32_t j = i ^ pairs->x_vectors;
    const qs_amplitude a = get(&pairs->ket[i]), b = swap_partners(pairs, get(&pairs->ket[j]), form);
    sum->re += a.re * b.re + a.im * b.im;
    if (form.has_imaginary)
        sum->im += a.im * b.re - a.re * b.im;
    if (!form.has_bra)
        return;
    const qs_amplitude r = get(&pairs->bra[i]), s = get(&pairs->bra[j]);
    put(&pairs->bra[i], add_scaled(r, d, b, form));
    /* Where the pairs lie within vectors, that has served both amplitudes of each. */
    if (pairs->x_vectors || !form.crosses)
        put(&pairs->bra[j], add_scaled(s, swap_partners(pairs, (qs_amplitude){d.re, -d.im}, form),
                                       swap_partners(pairs, a, form), form));
}

/* Visits the section whose first visit has the number `visit` and the vector i, and returns the
 * vector of the next section's first visit. Each entry of the table holds d beforehand, and the
 * conjugate of its sum of conj(a) b afterwards. */
QS_INLINE uint32_t visit_section_as(const term_job *job, stored_amplitude *table, uint32_t visit,
                                    uint32_t i, term_form form) {
    const qs_term_group *group = job->group;
    const uint32_t x_mask = job->terms[group->first].x;
    const term_pairs pairs = {job->ket, job->bra, x_mask >> job->lane_bits,
                              lane_numbers() ^ (scalar_bits)(x_mask % QS_LANES)};
    const uint32_t for_entry = 1U << group->same_sign_bits;
    const uint32_t for_carry = (uint32_t)qs_min(for_entry, QS_TERMS_PER_CARRY);
    for (const stored_amplitude *end = table + (1U << group->table_bits); table < end; table++) {
        const qs_amplitude d = form.has_bra ? get(table) : (qs_amplitude){{0}, {0}};
        qs_amplitude total = {{0}, {0}};
        do {
            qs_amplitude partial = {{0}, {0}};
            do {
                visit_pairs(&pairs, i, d, &partial, form);
                i ^= group->walk.steps[qs_lowest_bit(++visit)];
            } while (visit & (for_carry - 1));
            total = (qs_amplitude){total.re + partial.re, total.im + partial.im};
        } while (visit & (for_entry - 1));
        put(table, total);
    }
    return i;
}

QS_INLINE uint32_t visit_section_across(const term_job *job, stored_amplitude *table,
                                        uint32_t visit, uint32_t i, bool crosses) {
    const bool imaginary = !REAL_STATE && job->group->has_imaginary;
    if (job->bra)
        return imaginary
                   ? visit_section_as(job, table, visit, i, (term_form){true, true, crosses})
                   : visit_section_as(job, table, visit, i, (term_form){true, false, crosses});
    return imaginary ? visit_section_as(job, table, visit, i, (term_form){false, true, crosses})
                     : visit_section_as(job, table, visit, i, (term_form){false, false, crosses});
}

/* A term's factor, with its sign at the vector i. */
QS_INLINE real signed_factor(const term_job *job, term_access access, size_t term, uint32_t i) {
    const real factor = access.factor(access.context, term);
    return i && qs_dot(job->terms[term].z >> job->lane_bits, i) ? -factor : factor;
}

/* X and Y of one wire make a table of two entries, which on a small state is not worth a call. */
QS_INLINE void transform_table(stored_amplitude *table, size_t size) {
    if (size == 2)
        transform_bits(table, 2, 1, 1);
    else
        transform(table, size);
}

/* The part of a table's entry that belongs to a term. */
QS_INLINE real *part_for(const qs_program_term *term, stored_amplitude *entry) {
    return (real *)entry + (!REAL_STATE && term->imaginary);
}

/* Fills the table with the d of each entry, for the section that begins at the vector i. */
QS_INLINE void weigh_terms(const term_job *job, term_access access, stored_amplitude *table,
                           uint32_t i) {
    const size_t size = (size_t)1 << job->group->table_bits;
    table[0] = table[1] = (stored_amplitude){.re = {0}};
    if (size > 2)
        memset(table, 0, size * sizeof *table);
    for (size_t t = job->group->first; t < job->group->end; t++) {
        *part_for(&job->terms[t], &table[job->keys[t]]) +=
            signed_factor(job, access, t, i) *
            access.cotangent(access.context, job->terms[t].expectation);
    }
    transform_table(table, size);
}

/* Adds that section's part to the outputs, from the table of its sums. */
QS_INLINE void read_terms(const term_job *job, term_access access, stored_amplitude *table,
                          uint32_t i) {
    const qs_program_term *terms = job->terms;
    const size_t first = job->group->first, end = job->group->end;
    /* A pair that lies within one vector has been counted in both of its lanes. */
    const real multiple = qs_splat(terms[first].x >> job->lane_bits ? 2 : 1);
    transform_table(table, (size_t)1 << job->group->table_bits);
    real sum = {0};
    for (size_t t = first; t < end; t++) {
        sum += signed_factor(job, access, t, i) * *part_for(&terms[t], &table[job->keys[t]]);
        if (t + 1 == end || terms[t + 1].expectation != terms[t].expectation) {
            access.add_to_output(access.context, terms[t].expectation, multiple * sum);
            sum = (real){0};
        }
    }
}

/* A group of one term has no use for a table, and is quicker if the loop goes through the vectors
 * in the order of memory, and not by pairs. */
QS_INLINE void measure_single_term(const term_job *job, term_access access) {
    const qs_program_term term = job->terms[job->group->first];
    const uint32_t x_vectors = term.x >> job->lane_bits, z_vectors = term.z >> job->lane_bits;
    const uint32_t x_lanes = term.x ^ x_vectors << job->lane_bits;
    const uint32_t size = job->group->walk.count * (x_vectors ? 2 : 1);
    const real_bits partners = lane_numbers() ^ (scalar_bits)x_lanes;
    const stored_amplitude *ket = job->ket;
    stored_amplitude *bra = job->bra;
    const real factor = access.factor(access.context, job->group->first);
    const real weight = bra ? factor * access.cotangent(access.context, term.expectation) : factor;
    const bool imaginary = !REAL_STATE && term.imaginary;
    real total = {0}, partial = {0};
    for (uint32_t i = 0; i < size; i++) {
        const scalar sign = qs_dot(i, z_vectors) ? -1 : 1;
        const qs_amplitude a = get(&ket[i]), partner = get(&ket[i ^ x_vectors]);
        const qs_amplitude b = x_lanes ? permute(partner, partners) : partner;
        const real re = sign * (imaginary ? -b.im : b.re), im = sign * (imaginary ? b.re : b.im);
        partial += REAL_STATE ? a.re * re : a.re * re + a.im * im;
        if (i % QS_TERMS_PER_CARRY == 0) {
            total += partial;
            partial = (real){0};
        }
        if (bra)
            add_to_bra(&bra[i], weight, (qs_amplitude){re, im});
    }
    access.add_to_output(access.context, term.expectation, factor * (total + partial));
}

QS_INLINE void measure_term_group(const term_job *job, term_access access) {
    const qs_term_group *group = job->group;
    if (group->end - group->first == 1) {
        measure_single_term(job, access);
        return;
    }
    const bool crosses = job->lane_bits && job->terms[group->first].x % QS_LANES;
    stored_amplitude table[1 << QS_SIGN_TABLE_BITS];
    for (uint32_t visit = 0, i = 0; visit < group->walk.count;
         visit += 1U << (group->same_sign_bits + group->table_bits)) {
        if (job->bra)
            weigh_terms(job, access, table, i);
        const uint32_t next = crosses ? visit_section_across(job, table, visit, i, true)
                                      : visit_section_across(job, table, visit, i, false);
        read_terms(job, access, table, i);
        i = next;
    }
}

#endif
