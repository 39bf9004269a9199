/* Part of the SIMD body for mixed programs: a task's memory, whose layout plan.h gives. */
#ifndef QS_CPU_MIXED_SIMD_WORKSPACE_H
#define QS_CPU_MIXED_SIMD_WORKSPACE_H

#include "base/threads.h"
#include "cpu/mixed/simd/body.h"
#include "cpu/scalar/angles.h"
#include "cpu/simd/transpose.h"
#include "kernel/transfer_math.h"

/* Work on a state is divided among threads only from this many vectors on. */
enum { LEAST_SHARED_VECTORS = 1 << 13 };

/* The tables that ops read, and one thread's slopes. In a wide plan, a slope is the sum of its
 * vector's lanes. */
typedef struct op_tables {
    const scalar *of_all_rows[2]; /* the constant and the shared table */
    const real *per_row;
    real *slopes[2];        /* of the shared and of the per-row table */
    const uint32_t *visits; /* of the schedule's sparse loops */
} op_tables;

typedef struct workspace {
    const qs_mixed_task *task;
    const qs_program *program;
    const qs_mixed_program *mixed;
    const qs_mixed_schedule *schedule;
    bool wide;
    size_t size; /* the vectors of a state */
    real *ket, *bra, *inputs, *weights, *weight_sums;
    scalar *spare, *outputs, *cotangents; /* these have cells, as a state does */
    qs_angles_view angles;
    qs_table_view table;

    row_range rows; /* those of the chunk that are in the lanes */
    real probe;     /* for numbers that are not finite, as in simd/transpose.h */
} workspace;

static void *in_thread(const qs_mixed_task *task, size_t thread, size_t offset) {
    return task->thread_memory + thread * task->plan->thread.bytes + offset;
}

static op_tables tables_of(const workspace *space, size_t thread) {
    const qs_mixed_task *task = space->task;
    const size_t *slopes = task->plan->thread.slopes;
    return (op_tables){
        {task->tables[QS_CONSTANT_TABLE], task->tables[QS_SHARED_TABLE]},
        space->table.entries,
        {in_thread(task, thread, slopes[false]), in_thread(task, thread, slopes[true])},
        space->schedule->visits.items};
}

/* It also clears the edges, the slopes and all sums over rows. */
static workspace workspace_of(const qs_mixed_task *task) {
    const qs_mixed_plan *plan = task->plan;
    const qs_program *program = plan->program;
    const qs_state_shape shape = plan->schedule.shape;
    char *row = task->row_memory;
    workspace space = {.task = task,
                       .program = program,
                       .mixed = program->mixed,
                       .schedule = &plan->schedule,
                       .wide = shape.wide,
                       .size = qs_vectors_of_wires(shape, shape.n_wires),
                       .ket = (real *)(row + plan->row.ket),
                       .bra = (real *)(row + plan->row.bra),
                       .inputs = (real *)(row + plan->row.inputs),
                       .weights = (real *)(row + plan->row.weights),
                       .weight_sums = (real *)(row + plan->row.weight_sums),
                       .spare = (scalar *)(row + plan->row.spare),
                       .outputs = (scalar *)(row + plan->row.outputs),
                       .cotangents = (scalar *)(row + plan->row.cotangents),
                       .angles = qs_angles_view_of(program, &program->row_angles),
                       .table = {.factors = program->mixed->per_row.factors.items,
                                 .operands = program->row_angles.entries.items,
                                 .entries = (real *)(row + plan->row.entries),
                                 .slopes = in_thread(task, 0, plan->thread.slopes[true]),
                                 .stride = 1}};
    space.angles.inputs = space.inputs;
    space.angles.weights = space.weights;
    space.angles.values = (real *)(row + plan->row.values);
    space.angles.edges = (real *)(row + plan->row.edges);
    /* Both layouts are in the order of their fields. */
    memset(space.angles.edges, 0, plan->row.outputs - plan->row.edges);
    for (size_t thread = 0; thread < task->threads; thread++)
        memset(in_thread(task, thread, 0), 0, plan->thread.ket_tile);
    return space;
}

/* The number of the cell that holds an element of an array, such as the outputs. */
QS_INLINE size_t cell_of(const workspace *space, size_t element) {
    return space->wide ? element : element * QS_LANES;
}

/* Gets a cell for each of the rows. A wide plan's only row is in lane 0, and the others have 0. */
QS_INLINE real get_cell(const workspace *space, const void *array, size_t cell) {
    const scalar *at = (const scalar *)array + cell;
    return space->wide ? (real){*at} : *(const real *)at;
}

QS_INLINE void set_cell(const workspace *space, void *array, size_t cell, real value) {
    scalar *at = (scalar *)array + cell;
    if (space->wide)
        *at = value[0];
    else
        *(real *)at = value;
}

/* Calls a function for ranges of `count` things, which together are `vectors` vectors of work. */
static void share_work(const workspace *space, size_t count, size_t vectors,
                       qs_range_function *function, void *context) {
    if (space->task->threads > 1 && vectors >= LEAST_SHARED_VECTORS)
        qs_in_ranges(space->task->threads, count, function, context);
    else
        function(context, 0, 0, count);
}

typedef struct state_copy {
    real *to;
    const real *from;
} state_copy;

static void copy_vectors(void *context, size_t part, size_t first, size_t end) {
    const state_copy *copy = context;
    (void)part;
    if (copy->from)
        memcpy(copy->to + first, copy->from + first, (end - first) * sizeof(real));
    else
        memset(copy->to + first, 0, (end - first) * sizeof(real));
}

/* Copies a state, or clears it if `from` is NULL. */
static void copy_state(const workspace *space, real *to, const real *from) {
    share_work(space, space->size, space->size, copy_vectors, &(state_copy){to, from});
}

/* Adds the sums over rows to the task's float64 totals, and clears them. */
static void carry_totals(const workspace *space) {
    const qs_mixed_task *task = space->task;
    if (!qs_mode_sums_weights(space->program->mode))
        return;
    double *totals = in_thread(task, 0, task->plan->thread.totals);
    const size_t n_slopes = space->mixed->shared.n_slopes;
    for (size_t thread = 0; thread < task->threads; thread++) {
        real *slopes = tables_of(space, thread).slopes[false];
        for (size_t s = 0; s < n_slopes; s++) {
            totals[s] += add_lanes(slopes[s]);
            slopes[s] = (real){0};
        }
    }
    for (size_t w = 0; w < qs_weights_in_rows(space->program); w++) {
        totals[n_slopes + w] += add_lanes(space->weight_sums[w]);
        space->weight_sums[w] = (real){0};
    }
}

#endif
