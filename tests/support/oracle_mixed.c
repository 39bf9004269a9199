/* A density matrix is stored column by column, so that the pure oracle can apply a gate to each.
 * Channels are sums of weight * K rho adjoint(K). The weights stay outside the matrices, so that a
 * finite difference may take a strength below 0. */
#include "support/oracle_mixed.h"

#include "support/channel.h"
#include "support/expect.h"
#include "support/oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct density {
    const model *m;
    size_t size;
    double *values;      /* of the nodes */
    double complex *rho; /* entry (r, c) is rho[c * size + r] */
    double complex *sum; /* of the terms of a channel so far */
    double complex *term;
} density;

static void take_adjoint(const density *d, double complex *rho) {
    for (size_t c = 0; c < d->size; c++) {
        for (size_t r = 0; r <= c; r++) {
            const double complex kept = rho[c * d->size + r];
            rho[c * d->size + r] = conj(rho[r * d->size + c]);
            rho[r * d->size + c] = conj(kept);
        }
    }
}

/* Multiplies rho from the left by a matrix on some wires. */
static void multiply(const density *d, const wire_list *wires, const double complex *k,
                     double complex *rho) {
    const size_t size = (size_t)1 << wires->count;
    size_t offsets[UNITARY_SIZE] = {0};
    for (size_t j = 0; j < size; j++)
        for (unsigned w = 0; w < wires->count; w++)
            offsets[j] |= j & size >> (w + 1) ? d->size >> (wires->at[w] + 1) : 0;
    const size_t mask = offsets[size - 1];
    for (size_t i = 0; i < d->size * d->size; i = ((i | mask) + 1) & ~mask) {
        double complex before[UNITARY_SIZE];
        for (size_t c = 0; c < size; c++)
            before[c] = rho[i + offsets[c]];
        for (size_t r = 0; r < size; r++) {
            double complex sum = 0;
            for (size_t c = 0; c < size; c++)
                if (k[r * size + c] != 0)
                    sum += k[r * size + c] * before[c];
            rho[i + offsets[r]] = sum;
        }
    }
}

/* Replaces rho by A rho adjoint(B). */
static void sandwich(const density *d, const wire_list *wires, const double complex *a,
                     const double complex *b, double complex *rho) {
    multiply(d, wires, a, rho);
    take_adjoint(d, rho);
    multiply(d, wires, b, rho);
    take_adjoint(d, rho);
}

static double complex *begin_term(const density *d) {
    return memcpy(d->term, d->rho, d->size * d->size * sizeof *d->rho);
}

static void add_term(const density *d, double complex weight) {
    for (size_t i = 0; i < d->size * d->size; i++)
        d->sum[i] += weight * d->term[i];
}

static void add_kraus(const density *d, const wire_list *wires, double weight,
                      const double complex *k) {
    if (weight == 0)
        return;
    sandwich(d, wires, k, k, begin_term(d));
    add_term(d, weight);
}

#define MATRIX(...) ((const double complex[]){__VA_ARGS__})

static const double complex *pauli_matrix(char letter) {
    static const double complex paulis[][4] = {{0, 1, 1, 0}, {0, -I, I, 0}, {1, 0, 0, -1}};
    return paulis[letter - 'X'];
}

static void add_paulis(const density *d, double weight, const char *text) {
    begin_term(d);
    for (const char *at = strpbrk(text, "XYZ"); at; at = strpbrk(at + 1, "XYZ")) {
        const wire_list wire = wire_range((unsigned)strtoul(at + 1, NULL, 10), 1);
        sandwich(d, &wire, pauli_matrix(*at), pauli_matrix(*at), d->term);
    }
    add_term(d, weight);
}

static void depolarize(const density *d, const wire_list *wires, double p) {
    const size_t count = (size_t)1 << 2 * wires->count;
    for (size_t k = 0; k < count; k++) {
        pauli_string string = {""};
        for (unsigned w = 0; w < wires->count; w++)
            pauli_append(&string, "IXYZ"[k >> 2 * w & 3], wires -> at[w]);
        add_paulis(d, k ? p / (double)(count - 1) : 1 - p, string.text);
    }
}

/* Adds the terms of a reset to |0>, and of one to |1>. */
static void add_resets(const density *d, const wire_list *wire, double to_zero, double to_one) {
    add_kraus(d, wire, to_zero, MATRIX(1, 0, 0, 0));
    add_kraus(d, wire, to_zero, MATRIX(0, 1, 0, 0));
    add_kraus(d, wire, to_one, MATRIX(0, 0, 1, 0));
    add_kraus(d, wire, to_one, MATRIX(0, 0, 0, 1));
}

static void damp(const density *d, const wire_list *wire, double g, double excited) {
    add_kraus(d, wire, 1 - excited, MATRIX(1, 0, 0, sqrt(1 - g)));
    add_kraus(d, wire, (1 - excited) * g, MATRIX(0, 1, 0, 0));
    add_kraus(d, wire, excited, MATRIX(sqrt(1 - g), 0, 0, 1));
    add_kraus(d, wire, excited * g, MATRIX(0, 0, 1, 0));
}

/* The populations relax by resets, and phase flips make up the rest of the loss of coherence. Their
 * weight is negative where t2 is above t1. */
static void relax(const density *d, const wire_list *wire, const double *s) {
    const double stays = exp(-s[3] / s[1]), flips = (stays - exp(-s[3] / s[2])) / 2;
    add_resets(d, wire, (1 - stays) * (1 - s[0]), (1 - stays) * s[0]);
    add_kraus(d, wire, flips, pauli_matrix('Z'));
    add_paulis(d, stays - flips, "");
}

static void add_named(const density *d, const channel *c, const double *s) {
    const wire_list *wires = &c->wires;
    if (channel_is(c, "depolarizing")) {
        depolarize(d, wires, s[0]);
    } else if (channel_is(c, "amplitude_damping") ||
               channel_is(c, "generalized_amplitude_damping")) {
        damp(d, wires, s[0], s[1]);
    } else if (channel_is(c, "phase_damping")) {
        add_kraus(d, wires, 1, MATRIX(1, 0, 0, sqrt(1 - s[0])));
        add_kraus(d, wires, s[0], MATRIX(0, 0, 0, 1));
    } else if (channel_is(c, "thermal_relaxation")) {
        relax(d, wires, s);
    } else if (channel_is(c, "reset")) {
        add_resets(d, wires, 1, 0);
    } else {
        add_paulis(d, 1 - s[0] - s[1] - s[2] - s[3], "");
        if (channel_is(c, "reset_error"))
            add_resets(d, wires, s[0], s[1]);
        else if (!channel_is(c, "pauli_error"))
            add_kraus(d, wires, s[0], pauli_matrix(channel_is(c, "bit_flip") ? 'X' : 'Z'));
        for (size_t i = 0; channel_is(c, "pauli_error") && i < c->count; i++)
            add_paulis(d, s[i], c->paulis[i].text);
    }
}

/* The wires of a mixed start are |0>, so its entry (r, c) is the weight of |r><0| rho |0><c|. */
static void add_matrices(const density *d, const channel *c) {
    const size_t size = (size_t)1 << c->wires.count, n_entries = channel_n_entries(c);
    double complex *k = allocate(n_entries, sizeof *k);
    for (size_t e = 0; e < n_entries; e++)
        k[e] = d->values[c->entries[e]] + I * d->values[c->entries[n_entries + e]];
    for (size_t i = 0; channel_is(c, "kraus") && i < c->count; i++)
        add_kraus(d, &c->wires, 1, k + i * size * size);
    for (size_t e = 0; channel_is(c, "mixed_state") && e < n_entries; e++) {
        double complex row[UNITARY_SIZE * UNITARY_SIZE] = {0}, column[COUNT(row)] = {0};
        row[e / size * size] = column[e % size * size] = 1;
        sandwich(d, &c->wires, row, column, begin_term(d));
        add_term(d, k[e]);
    }
    free(k);
}

static void apply(density *d, const step *s) {
    const channel *c = s->channel;
    for (int side = 0; !c && side < 2; side++) {
        for (size_t column = 0; column < d->size; column++)
            oracle_step(d->m, s, d->values, d->rho + column * d->size);
        take_adjoint(d, d->rho);
    }
    if (!c || channel_is(c, "readout_error"))
        return;
    double strengths[MOST_STRENGTHS] = {0};
    for (size_t i = 0; !channel_n_entries(c) && i < c->count; i++)
        strengths[i] = d->values[c->strengths[i]];
    memset(d->sum, 0, d->size * d->size * sizeof *d->sum);
    if (channel_n_entries(c))
        add_matrices(d, c);
    else
        add_named(d, c, strengths);
    memcpy(d->rho, d->sum, d->size * d->size * sizeof *d->sum);
}

static density simulate(const model *m, const double *parameters) {
    density d = {.m = m, .size = (size_t)1 << m->n_wires};
    d.values = allocate(m->n_nodes, sizeof *d.values);
    d.rho = allocate(3 * d.size * d.size, sizeof *d.rho);
    d.sum = d.rho + d.size * d.size;
    d.term = d.sum + d.size * d.size;
    oracle_nodes(m, parameters, d.values);
    d.rho[0] = 1;
    for (size_t i = 0; i < m->n_steps; i++)
        apply(&d, &m->steps[i]);
    return d;
}

static void free_density(density d) {
    free(d.values);
    free(d.rho);
}

/* Stores the probabilities of all wires, read from the diagonal of `rho` with the readout errors.
 */
static void read_out(const density *d, const double complex *rho, double *probabilities) {
    for (size_t i = 0; i < d->size; i++)
        probabilities[i] = creal(rho[i * (d->size + 1)]);
    for (const step *s = d->m->steps; s < d->m->steps + d->m->n_steps; s++) {
        if (!channel_is(s->channel, "readout_error"))
            continue;
        const size_t bit = d->size >> (s->channel->wires.at[0] + 1);
        for (size_t i = 0; i < d->size; i++) {
            const double rise = d->values[s->channel->strengths[0]] * probabilities[i] -
                                d->values[s->channel->strengths[1]] * probabilities[i | bit];
            probabilities[i | bit] += i & bit ? 0 : rise;
            probabilities[i] -= i & bit ? 0 : rise;
        }
    }
}

/* Measures as hardware does: it turns each letter's basis into that of Z, and reads the bits. */
static double expectation(const density *d, const char *text, double *probabilities) {
    size_t mask = 0;
    begin_term(d);
    for (const char *at = strpbrk(text, "XYZ"); at; at = strpbrk(at + 1, "XYZ")) {
        const wire_list wire = wire_range((unsigned)strtoul(at + 1, NULL, 10), 1);
        const double complex h = M_SQRT1_2, turned = *at == 'X' ? h : -I * h;
        if (*at != 'Z')
            sandwich(d, &wire, MATRIX(h, turned, h, -turned), MATRIX(h, turned, h, -turned),
                     d->term);
        mask |= d->size >> (wire.at[0] + 1);
    }
    read_out(d, d->term, probabilities);
    double sum = 0;
    for (size_t i = 0; i < d->size; i++)
        sum += __builtin_parityll(i & mask) ? -probabilities[i] : probabilities[i];
    return sum;
}

static void reduce(const density *d, const wire_list *wires, double *outputs) {
    size_t others = d->size - 1;
    for (unsigned w = 0; w < wires->count; w++)
        others ^= d->size >> (wires->at[w] + 1);
    for (size_t e = 0; e < d->size * d->size; e++) {
        const size_t r = e % d->size, c = e / d->size;
        double *entry =
            outputs + 2 * (oracle_read_wires(d->m, wires->at, wires->count, r) << wires->count |
                           oracle_read_wires(d->m, wires->at, wires->count, c));
        entry[0] += (r ^ c) & others ? 0 : creal(d->rho[e]);
        entry[1] += (r ^ c) & others ? 0 : cimag(d->rho[e]);
    }
}

void oracle_mixed_outputs(const model *m, const double *parameters, double *outputs) {
    const density d = simulate(m, parameters);
    double *probabilities = allocate(d.size, sizeof *probabilities);
    memset(outputs, 0, m->n_outputs * sizeof *outputs);
    for (const term *t = m->terms; t < m->terms + m->n_terms; t++)
        outputs[t->output] += t->coefficient * expectation(&d, t->paulis.text, probabilities);
    read_out(&d, d.rho, probabilities);
    for (const reading *r = m->readings; r < m->readings + m->n_readings; r++) {
        for (size_t i = 0; r->kind == PROBABILITIES && i < d.size; i++)
            outputs[r->column + oracle_read_wires(m, r->wires.at, r->wires.count, i)] +=
                probabilities[i];
        if (r->kind == DENSITY_MATRIX)
            reduce(&d, &r->wires, outputs);
    }
    free(probabilities);
    free_density(d);
}

void oracle_mixed_probabilities(const model *m, const double *parameters, double *probabilities) {
    const density d = simulate(m, parameters);
    read_out(&d, d.rho, probabilities);
    free_density(d);
}
