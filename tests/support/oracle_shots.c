#include "support/oracle_shots.h"

#include "support/channel.h"
#include "support/expect.h"
#include "support/oracle.h"
#include "support/oracle_mixed.h"

#include <stdlib.h>

void oracle_philox(uint32_t words[4], uint64_t key) {
    uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++, low += 0x9e3779b9, high += 0xbb67ae85) {
        const uint64_t a = 0xd2511f53ULL * words[0], b = 0xcd9e8d57ULL * words[2];
        words[0] = (uint32_t)(b >> 32) ^ words[1] ^ low;
        words[1] = (uint32_t)b;
        words[2] = (uint32_t)(a >> 32) ^ words[3] ^ high;
        words[3] = (uint32_t)a;
    }
}

/* Entry 1 of the tree is the whole, and entries 2 i and 2 i + 1 divide entry i by one wire more. */
static void fill_tree(const sample *s, size_t row, double *tree) {
    const model *m = s->model;
    const size_t size = (size_t)1 << m->n_wires;
    double *parameters = allocate(m->n_inputs + m->n_weights, sizeof *parameters);
    double complex *state = allocate(size, sizeof *state);
    sample_parameters(s, row, parameters);
    if (model_is_mixed(m)) {
        oracle_mixed_probabilities(m, parameters, tree + size);
    } else {
        oracle_state(m, parameters, state);
        for (size_t i = 0; i < size; i++)
            tree[size + i] = creal(conj(state[i]) * state[i]);
    }
    for (size_t i = size; i-- > 1;)
        tree[i] = tree[2 * i] + tree[2 * i + 1];
    free(state);
    free(parameters);
}

static uint64_t descend(const double *tree, unsigned n_wires, uint64_t seed, uint64_t row,
                        uint32_t shot) {
    uint64_t at = 1;
    for (unsigned q = 0; q < n_wires; q++) {
        uint32_t words[] = {shot, q / 4, (uint32_t)row, (uint32_t)(row >> 32)};
        oracle_philox(words, seed);
        at = 2 * at + ((words[q % 4] + 0.5) * 0x1p-32 >= tree[2 * at] / tree[at]);
    }
    return at - (1ULL << n_wires);
}

uint64_t *oracle_shots(const sample *s, qs_shots shots, size_t n_shots) {
    const unsigned n_wires = s->model->n_wires;
    uint64_t *outcomes = allocate(s->outputs.rows * n_shots, sizeof *outcomes);
    double *tree = allocate((size_t)2 << n_wires, sizeof *tree);
    for (size_t row = 0; row < s->outputs.rows; row++) {
        fill_tree(s, row, tree);
        for (uint32_t shot = 0; shot < n_shots; shot++)
            outcomes[row * n_shots + shot] =
                descend(tree, n_wires, shots.seed, shots.first_row + row, shot);
    }
    free(tree);
    return outcomes;
}
