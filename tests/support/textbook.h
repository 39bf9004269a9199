/* Every gate as a matrix, from its definition. The library's own table plays no part in it. */
#ifndef TESTS_TEXTBOOK_H
#define TESTS_TEXTBOOK_H

#include <complex.h>
#include <stdbool.h>

/* Acts on up to two wires, of which the first is the high bit of an index. A gate on fewer has the
 * top left corner. */
typedef struct matrix {
    double complex at[4][4];
} matrix;

typedef struct textbook_gate {
    const char *name;
    unsigned n_angles, n_controls, n_targets;
    matrix (*on_targets)(const double *angles); /* what happens where the controls are all 1 */
} textbook_gate;

enum { TEXTBOOK_N_GATES = 37 };
extern const textbook_gate textbook_gates[];

/* Fails the test if there is none. */
const textbook_gate *textbook_find(const char *name);

static inline unsigned textbook_n_wires(const textbook_gate *gate) {
    return gate->n_controls + gate->n_targets;
}

/* An excitation takes the basis state `from` of its targets to cos(t / 2) |from> + sin(t / 2) |to>,
 * and `to` to cos(t / 2) |to> - sin(t / 2) |from>. */
typedef struct textbook_excitation {
    const char *name;
    unsigned n_targets, from, to;
    bool fermionic;
} textbook_excitation;

enum { TEXTBOOK_N_EXCITATIONS = 4 };
extern const textbook_excitation textbook_excitations[TEXTBOOK_N_EXCITATIONS];

#endif
