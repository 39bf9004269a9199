/* The constants are in vector multiply-adds. They are rough fits to the times of layered circuits,
 * Pauli rotations and excitations on 6 to 12 wires. Near the point where the choice changes, either
 * plan is about as good. */
#include "cpu/plan_cost.h"

#include "cpu/call.h"

#include <math.h>

/* The wide plan's cost of beginning a row, and of setting up one op in one sweep. */
enum { FOR_ROW = 4000, FOR_OP = 300 };

/* Costs that are the same for one row in the wide plan as for a vector of rows in the narrow one:
 * of a per-row factor, of one amplitude in a readout and in an embedding, and of the real or the
 * imaginary part of a per-row entry. */
enum { FOR_FACTOR = 200, FOR_READOUT = 30, FOR_EMBEDDING = 100, FOR_PART = 60 };

/* How many times more amplitudes the wide plan visits than the narrow one. Each term group visits
 * all of them in both plans. A condition that has lane bits leaves lanes idle, where any other
 * halves the vectors. */
static double excess_visits(const qs_program *program, size_t lanes) {
    size_t groups = 1;
    for (size_t term = program->n_diagonal; term < program->terms.count; groups++)
        term = qs_term_group_end(program->terms.items, term, program->terms.count);
    double narrow = (double)groups, wide = narrow;
    for (size_t i = program->n_product_ops; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        qs_span lane_parts = {.capacity = QS_GF2_DIMENSIONS};
        for (uint32_t c = 0; c < op->n_conditions; c++)
            qs_span_include(&lane_parts,
                            program->conditions.items[op->first_condition + c].mask % lanes);
        narrow += ldexp(1, -(int)op->n_conditions);
        wide += ldexp(1, (int)lane_parts.count - (int)op->n_conditions);
    }
    return wide / narrow;
}

/* How many times longer the same arithmetic takes on a tile, where it needs shuffles. The baseline
 * instruction set, with vectors of 16 bytes, has none whose order is chosen at run time. */
static double shuffle_slowdown(const qs_cpu_body *body) {
    return body->vector_bytes > 16 ? 1.3 : 2.2;
}

/* What dense ops cost the wide plan beyond the program's work. A small one builds a matrix for each
 * lane. A large one copies single amplitudes, and leaves lanes idle if it mixes few sets. */
static double dense_overhead(const qs_program *program, double lanes) {
    enum { FOR_LANE_ENTRY = 6, FOR_COPY = 8, FOR_ENTRY = 4 };
    double cost = 0;
    for (size_t i = 0; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        const double products = 1 + 2 * op->undone + op->trained, size = ldexp(1, op->n_targets);
        const double sets = ldexp(1, (int)(program->n_bits - op->n_conditions - op->n_targets));
        if (op->n_targets > QS_SMALL_DENSE_BITS)
            cost +=
                products * size * (FOR_COPY * sets + FOR_ENTRY * size * fmax(0, 1 - sets / lanes));
        else if (op->n_targets)
            cost += products * size * size * lanes * FOR_LANE_ENTRY;
    }
    return cost;
}

qs_cpu_costs qs_cpu_costs_of(const qs_program *program, const qs_cpu_body *body) {
    const double lanes = (double)body->lanes, size = ldexp(1, (int)program->n_bits);
    /* Both plans draw shots one row at a time, so those do not bear on the choice. */
    const size_t n_readouts = program->mode.shots ? 0 : program->readouts.count;
    const double in_both =
        FOR_FACTOR * (double)program->row_angles.factors.count +
        FOR_PART * (double)program->row_angles.entries.count +
        size * (double)(FOR_READOUT * n_readouts + FOR_EMBEDDING * program->embeddings.count);
    const size_t op_visits = 2 * program->ops.count - program->backward.first_visited;
    const double arithmetic =
        program->work * excess_visits(program, body->lanes) * shuffle_slowdown(body) / lanes;
    return (qs_cpu_costs){.lanes = body->lanes,
                          .narrow_vector = program->work + in_both,
                          .wide_row = arithmetic + dense_overhead(program, lanes) + in_both +
                                      FOR_ROW + FOR_OP * (double)op_visits};
}

/* The time for `count` jobs of one `cost`. Threads share them only where each has enough work. */
static double time_of(size_t count, double cost, size_t threads) {
    return fmax((double)qs_divide_up(count, threads) * cost,
                fmin((double)count * cost, QS_CPU_WORK_PER_THREAD));
}

bool qs_cpu_wide_is_faster(qs_cpu_costs costs, const qs_slice *whole) {
    return time_of(whole->rows, costs.wide_row, whole->threads) <
           time_of(qs_divide_up(whole->rows, costs.lanes), costs.narrow_vector, whole->threads);
}
