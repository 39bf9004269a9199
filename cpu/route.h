/* How the sweeps of a narrow circuit go through its bundles, and which shortcuts they take. */
#ifndef QS_CPU_ROUTE_H
#define QS_CPU_ROUTE_H

#include "cpu/bundle.h"

enum { QS_CPU_LEAST_MATRIX_BITS = 2, QS_CPU_MOST_MATRIX_BITS = 5 };

/* What becomes of one bundle. */
typedef struct qs_leg {
    bool undone;
    bool checkpoint; /* it leaves the ket as it was, and writes the new one beside it */
} qs_leg;

typedef struct qs_cpu_route {
    const qs_bundles *bundles;
    qs_leg *legs;      /* for each bundle */
    size_t n_starts;   /* the first bundles are of the starts */
    size_t first_back; /* the bundle where the backward sweep ends */
    size_t n_checkpoints;
    size_t matrix_first, matrix_end; /* shared bundles that many rows take as one matrix, if any */
    bool trains_matrix;
} qs_cpu_route;

/* Fills zeroed bundles and a route through them. The caller frees both even after a failure.
 * `vector_bytes` are those of an amplitude of all the rows that go together. */
qs_status qs_cpu_find_route(const qs_program *program, size_t vector_bytes, qs_bundles *bundles,
                            qs_cpu_route *route, qs_error *err);

/* The same route without the shortcuts that need memory. It shares the other's legs. */
static inline qs_cpu_route qs_cpu_lean_route(qs_cpu_route route) {
    return (qs_cpu_route){.bundles = route.bundles,
                          .legs = route.legs,
                          .n_starts = route.n_starts,
                          .first_back = route.first_back};
}

static inline qs_leg qs_cpu_leg(const qs_cpu_route *route, size_t bundle) {
    const qs_leg leg = route->legs[bundle];
    return (qs_leg){leg.undone, leg.checkpoint && route->n_checkpoints};
}

#endif
