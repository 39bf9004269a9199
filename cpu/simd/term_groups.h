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

/* What differs between narrow and wide plans. Each caller passes constant functions, which are then
 * inlined. */
typedef struct term_access {
    const void *context;
    /* Gives a term's coefficient, with the signs that depend on the lane or the tile. */
    real (*factor)(const void *context, size_t term);
    real (*cotangent)(const void *context, uint32_t expectation);
    void (*add_to_output)(const void *context, uint32_t expectation, real value);
} term_access;

typedef struct term_job {
    const qs_term_group *group;
    const qs_program_term *terms;
    const uint8_t *keys;
    unsigned lane_bits; /* 0 in a narrow plan */
    const qs_amplitude *ket;
    qs_amplitude *bra; /* NULL without a backward sweep */
} term_job;

/* Which variant of the loop runs. The fields are constants once the functions are inlined. */
typedef struct term_form {
    bool has_bra, has_imaginary;
    bool crosses; /* the X mask has lane bits */
} term_form;

/* Adds d * a to `sum`. */
QS_INLINE void add_scaled(qs_amplitude *sum, qs_amplitude d, qs_amplitude a, term_form form) {
    qs_amplitude result = {sum->re + d.re * a.re, sum->im + d.re * a.im};
    if (form.has_imaginary)
        result = (qs_amplitude){result.re - d.im * a.im, result.im + d.im * a.re};
    *sum = result;
}

/* Visits the section whose first visit has the number `visit` and the vector i, and returns the
 * vector of the next section's first visit. Each entry of the table holds d beforehand, and the
 * conjugate of its sum of conj(a) b afterwards. */
QS_INLINE uint32_t visit_section_as(const term_job *job, qs_amplitude *table, uint32_t visit,
                                    uint32_t i, term_form form) {
    const qs_term_group *group = job->group;
    const qs_amplitude *ket = job->ket;
    qs_amplitude *bra = job->bra;
    const uint32_t x_mask = job->terms[group->first].x, x_vectors = x_mask >> job->lane_bits;
    const real_bits partners = lane_numbers() ^ (scalar_bits)(x_mask % QS_LANES);
    const uint32_t for_entry = 1U << group->same_sign_bits;
    const uint32_t for_carry = (uint32_t)qs_min(for_entry, QS_TERMS_PER_CARRY);
    for (const qs_amplitude *end = table + (1U << group->table_bits); table < end; table++) {
        const qs_amplitude d = form.has_bra ? *table : (qs_amplitude){{0}, {0}};
        qs_amplitude total = {{0}, {0}};
        do {
            qs_amplitude partial = {{0}, {0}};
            do {
                const uint32_t j = i ^ x_vectors;
                const qs_amplitude a = ket[i],
                                   b = form.crosses ? permute(ket[j], partners) : ket[j];
                partial.re += a.re * b.re + a.im * b.im;
                if (form.has_imaginary)
                    partial.im += a.im * b.re - a.re * b.im;
                if (form.has_bra)
                    add_scaled(&bra[i], d, b, form);
                /* Where the pairs lie within vectors, the other lane has done this. */
                if (form.has_bra && (x_vectors || !form.crosses)) {
                    const qs_amplitude conjugate = {d.re, -d.im};
                    add_scaled(&bra[j], form.crosses ? permute(conjugate, partners) : conjugate,
                               form.crosses ? permute(a, partners) : a, form);
                }
                i ^= group->walk.steps[qs_lowest_bit(++visit)];
            } while (visit & (for_carry - 1));
            total = (qs_amplitude){total.re + partial.re, total.im + partial.im};
        } while (visit & (for_entry - 1));
        *table = total;
    }
    return i;
}

QS_INLINE uint32_t visit_section_across(const term_job *job, qs_amplitude *table, uint32_t visit,
                                        uint32_t i, bool crosses) {
    const bool imaginary = job->group->has_imaginary;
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

/* Fills the table with the d of each entry, for the section that begins at the vector i. */
QS_INLINE void weigh_terms(const term_job *job, term_access access, qs_amplitude *table,
                           uint32_t i) {
    const size_t size = (size_t)1 << job->group->table_bits;
    memset(table, 0, size * sizeof *table);
    for (size_t t = job->group->first; t < job->group->end; t++) {
        qs_amplitude *entry = &table[job->keys[t]];
        *(job->terms[t].imaginary ? &entry->im : &entry->re) +=
            signed_factor(job, access, t, i) *
            access.cotangent(access.context, job->terms[t].expectation);
    }
    transform(table, size);
}

/* Adds that section's part to the outputs, from the table of its sums. */
QS_INLINE void read_terms(const term_job *job, term_access access, qs_amplitude *table,
                          uint32_t i) {
    const qs_program_term *terms = job->terms;
    const size_t first = job->group->first, end = job->group->end;
    /* A pair that lies within one vector has been counted in both of its lanes. */
    const real multiple = qs_splat(terms[first].x >> job->lane_bits ? 2 : 1);
    transform(table, (size_t)1 << job->group->table_bits);
    real sum = {0};
    for (size_t t = first; t < end; t++) {
        const qs_amplitude *entry = &table[job->keys[t]];
        sum += signed_factor(job, access, t, i) * (terms[t].imaginary ? entry->im : entry->re);
        if (t + 1 == end || terms[t + 1].expectation != terms[t].expectation) {
            access.add_to_output(access.context, terms[t].expectation, multiple * sum);
            sum = (real){0};
        }
    }
}

QS_INLINE void measure_term_group(const term_job *job, term_access access) {
    const qs_term_group *group = job->group;
    const bool crosses = job->lane_bits && job->terms[group->first].x % QS_LANES;
    qs_amplitude table[1 << QS_SIGN_TABLE_BITS];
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
