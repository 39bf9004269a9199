/* The memory holds, in this order: the weights, the nodes' values, the edges, the table, and the
 * table in the call's precision. */
#include "cpu/mixed/shared_table.h"

#include "cpu/scalar/float64.h"
#include "kernel/transfer_math.h"

#include <string.h>

static size_t table_offset(const qs_program *program) {
    return program->n_weights + program->shared_angles.nodes.count + program->shared_angles.n_edges;
}

size_t qs_shared_table_size(const qs_program *program) {
    return table_offset(program) + 2 * (size_t)program->mixed->shared.n_entries;
}

static qs_angles_view angles_in(const qs_program *program, double *memory) {
    qs_angles_view angles = qs_angles_view_of(program, &program->shared_angles);
    angles.inputs = angles.weights = memory; /* no shared operand reads an input */
    angles.values = memory + program->n_weights;
    angles.edges = angles.values + angles.n_nodes;
    return angles;
}

static qs_table_view table_in(const qs_program *program, double *memory, const double *slopes) {
    return (qs_table_view){.factors = program->mixed->shared.factors.items,
                           .operands = program->shared_angles.entries.items,
                           .entries = memory + table_offset(program),
                           .slopes = slopes,
                           .stride = 1};
}

const void *qs_shared_table_prepare(const qs_slice *slice, double *memory) {
    const qs_program *program = slice->program;
    const qs_recipes *recipes = &program->mixed->shared;
    const qs_angles_view angles = angles_in(program, memory);
    const qs_table_view table = table_in(program, memory, NULL);
    memset(memory, 0, qs_shared_table_size(program) * sizeof *memory);
    for (size_t w = 0; w < program->n_weights; w++)
        memory[w] = qs_real_at(slice->weights, w, slice->precision);
    qs_angles_evaluate(&angles);
    for (size_t r = 0; r < recipes->list.count; r++)
        qs_recipe_prepare(&angles, &table, recipes->list.items[r]);
    void *rounded = table.entries + recipes->n_entries;
    for (size_t e = 0; e < recipes->n_entries; e++)
        qs_real_set(rounded, e, slice->precision, table.entries[e]);
    return rounded;
}

void qs_shared_table_finish(const qs_slice *slice, double *memory, const double *slopes) {
    const qs_program *program = slice->program;
    const qs_recipes *recipes = &program->mixed->shared;
    const qs_angles_view angles = angles_in(program, memory);
    const qs_table_view table = table_in(program, memory, slopes);
    for (size_t r = 0; r < recipes->n_trained; r++)
        qs_recipe_finish(&angles, &table, recipes->list.items[r]);
    qs_angles_unwind(&angles);
    for (unsigned w = 0; w < program->n_weights; w++)
        slice->weight_sums[w] += qs_angles_gradient(&angles, program->n_inputs + w);
}
