/* The SIMD body: takes QS_LANES rows at a time through prepare, sweep and finish. It is built once
 * for each instruction set and precision, under the name QS_BODY. */
#include "cpu/body.h"

#include "cpu/columns.h"
#include "cpu/lane_embed.h"
#include "cpu/measure.h"
#include "cpu/row.h"
#include "cpu/sweep.h"
#include "cpu/tiles.h"

/* How many vectors of rows add up in the working precision before their sum moves to float64. */
enum { VECTORS_PER_SUM = 16 };

typedef struct workspace {
    qs_amplitude *ket, *bra;
    real *inputs, *weights, *cotangents, *outputs;
    real *embeddings;
    qs_rotation *gates; /* of the row tape */
    qs_sums *shared_sums;
    real *weight_sums; /* right after the shared sums, as in the task's totals */
    qs_tape_view tape;
    size_t bytes;
    bool sizing; /* it has no memory, and only counts the bytes */
} workspace;

static void *take(workspace *space, char *memory, size_t count, size_t size) {
    space->bytes += count * size;
    return space->sizing ? NULL : memory + (space->bytes - count * size);
}

static workspace lay_out(const qs_program *program, char *memory, bool sizing) {
    const qs_tape *tape = &program->row_tape;
    const size_t size = (size_t)1 << program->n_bits;
    workspace space = {.tape = qs_tape_view_of(program, tape), .sizing = sizing};
    space.ket = take(&space, memory, size + QS_CPU_STATE_GAP, sizeof(qs_amplitude));
    space.bra = take(&space, memory, size, sizeof(qs_amplitude));
    space.tape.inputs = space.inputs = take(&space, memory, program->n_inputs, sizeof(real));
    space.tape.weights = space.weights = take(&space, memory, program->n_weights, sizeof(real));
    space.tape.values = take(&space, memory, tape->nodes.count, sizeof(real));
    space.tape.edges = take(&space, memory, tape->n_edges, sizeof(real));
    space.cotangents = take(&space, memory, program->n_outputs, sizeof(real));
    space.outputs = take(&space, memory, program->n_outputs, sizeof(real));
    space.embeddings = take(&space, memory, qs_start_size_of(program), sizeof(real));
    space.gates = take(&space, memory, tape->n_gates, sizeof(qs_rotation));
    space.shared_sums = take(&space, memory, program->shared_tape.n_trained, sizeof(qs_sums));
    space.weight_sums = take(&space, memory, program->n_weights, sizeof(real));
    return space;
}

static size_t workspace_bytes(const qs_program *program) {
    return lay_out(program, NULL, true).bytes;
}

static real load_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_program *program = task->program;
    real probe = load(space->inputs, program->n_inputs, task->slice.inputs, rows);
    if (program->mode.row_weights)
        probe += load(space->weights, program->n_weights, task->slice.weights, rows);
    if (!task->slice.cotangents)
        return probe;
    probe += load(space->cotangents, program->n_outputs, task->slice.cotangents, rows);
    for (size_t l = rows.count; l < QS_LANES; l++)
        for (size_t o = 0; o < program->n_outputs; o++)
            space->cotangents[o][l] = 0;
    return probe;
}

QS_INLINE qs_rotation gate_of(const qs_cpu_task *task, const workspace *space, const qs_op *op) {
    return op->per_row ? space->gates[op->gate] : splat_gate(task->shared_gates, op->gate);
}

static void start(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    const qs_op *ops = program->ops.items;
    if (program->embeddings.count) {
        const qs_start_view view = qs_start_view_of(program, space->embeddings);
        qs_start_prepare_all(&view, &space->tape);
        embed(&view, space->ket, (size_t)1 << program->n_bits);
        return;
    }
    qs_rotation gates[QS_NARROW_BITS];
    uint32_t started = 0;
    for (size_t i = 0; i < program->n_starts; i++) {
        gates[qs_lowest_bit(ops[i].pair)] = gate_of(task, space, &ops[i]);
        started |= ops[i].pair;
    }
    space->ket[0] = (qs_amplitude){qs_splat(1), qs_splat(0)};
    for (unsigned bit = 0; bit < program->n_bits; bit++)
        extend_start(space->ket, bit, started >> bit & 1 ? &gates[bit] : NULL);
}

static void forward(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    const qs_op *ops = program->ops.items;
    start(task, space);
    for (size_t i = program->n_starts; i < program->ops.count; i++) {
        const qs_rotation u = gate_of(task, space, &ops[i]);
        const qs_walk *both = &task->walks[2 * i + 1];
        if (!both->count) {
            apply(space->ket, &ops[i], &task->walks[2 * i], u);
            continue;
        }
        const qs_op *op = &ops[i], *next = &ops[++i];
        if (op->about_y)
            apply_both(space->ket, op->pair, next->pair, both, u, gate_of(task, space, next), true);
        else
            apply_both(space->ket, op->pair, next->pair, both, u, gate_of(task, space, next),
                       false);
    }
}

static void backward(const qs_cpu_task *task, const workspace *space) {
    const qs_program *program = task->program;
    for (size_t i = program->ops.count; i-- > program->first_trained;) {
        const qs_op *op = &program->ops.items[i];
        if (!op->trained && !op->undone)
            continue;
        const qs_sums sums =
            step_back(space->ket, space->bra, op, &task->walks[2 * i], gate_of(task, space, op));
        if (op->trained && op->per_row)
            qs_tape_finish(&space->tape, op->gate, sums);
        else if (op->trained)
            add_sums(&space->shared_sums[op->gate], sums);
    }
    if (program->trains_embeddings) {
        const qs_start_view view = qs_start_view_of(program, space->embeddings);
        unembed(&view, space->bra);
        qs_start_finish_all(&view, &space->tape);
    }
    qs_tape_unwind(&space->tape);
}

/* The gradients pass through the vectors of their own sources, which have served their turn. */
static real store_gradients(const workspace *space, real *sources, unsigned first, unsigned count,
                            void *matrix, row_range rows) {
    for (unsigned i = 0; i < count; i++)
        sources[i] = qs_tape_gradient(&space->tape, first + i);
    return store(sources, count, matrix, rows);
}

static real store_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_slice *slice = &task->slice;
    const qs_tape_view *tape = &space->tape;
    real probe = store(space->outputs, task->program->n_outputs, slice->outputs, rows);
    if (slice->input_grads)
        probe += store_gradients(space, space->inputs, 0, tape->n_inputs, slice->input_grads, rows);
    if (slice->weight_grads)
        probe += store_gradients(space, space->weights, tape->n_inputs, tape->n_weights,
                                 slice->weight_grads, rows);
    if (slice->weight_sums && task->program->row_tape.n_edges)
        for (unsigned w = 0; w < tape->n_weights; w++)
            space->weight_sums[w] += qs_tape_gradient(tape, tape->n_inputs + w);
    return probe;
}

static real draw_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    bool finite = true;
    for (size_t l = 0; l < rows.count; l++) {
        qs_cpu_row row = {.slice = qs_slice_part(&task->slice, rows.first + l, 1),
                          .ket = {(scalar *)space->ket + l, task->slice.precision, LANE_BITS, 0}};
        row.slice.threads = 1;
        finite &= qs_cpu_draw(&row);
    }
    return qs_splat(finite ? 0 : NAN);
}

static real run_rows(const qs_cpu_task *task, const workspace *space, row_range rows) {
    const qs_program *program = task->program;
    const bool trained = qs_program_has_backward(program);
    const real probe = load_rows(task, space, rows);
    qs_tape_evaluate(&space->tape);
    for (unsigned g = 0; g < program->row_tape.n_gates; g++)
        space->gates[g] = qs_tape_prepare(&space->tape, g);
    forward(task, space);
    if (program->mode.shots)
        return probe + draw_rows(task, space, rows);
    measure(program, space->ket, space->bra, trained ? space->cotangents : NULL, space->outputs);
    if (trained)
        backward(task, space);
    return probe + store_rows(task, space, rows);
}

static bool run(const qs_cpu_task *task) {
    const qs_program *program = task->program;
    const workspace space = lay_out(program, task->workspace, false);
    const size_t n_totals = qs_cpu_totals(program), rows = task->slice.rows;
    real *sums = (real *)space.shared_sums;
    memset(task->totals, 0, n_totals * sizeof *task->totals);
    for (size_t w = 0; !program->mode.row_weights && w < program->n_weights; w++)
        space.weights[w] = qs_splat(((const scalar *)task->slice.weights)[w]);

    real probe = {0};
    for (size_t first = 0; first < rows;) {
        memset(sums, 0, n_totals * sizeof *sums);
        for (size_t v = 0; v < VECTORS_PER_SUM && first < rows; v++, first += QS_LANES)
            probe += run_rows(task, &space, (row_range){first, qs_min(QS_LANES, rows - first)});
        for (size_t i = 0; i < n_totals; i++)
            task->totals[i] += add_lanes(sums[i]);
    }
    return add_lanes(probe) == 0;
}

static double burn(size_t repeats) {
    enum { CHAINS = 12 }; /* enough to hide the latency, and few enough for AVX2's registers */
    volatile real opaque = qs_splat(0.5);
    const real half = opaque;
    real chains[CHAINS];
    for (int c = 0; c < CHAINS; c++)
        chains[c] = half * (scalar)c;
    for (size_t i = 0; i < repeats; i++) {
#pragma GCC unroll 12
        for (int c = 0; c < CHAINS; c++)
            chains[c] = chains[c] * half + half;
    }
    for (int c = 0; c < CHAINS; c++)
        opaque = chains[c];
    return (double)repeats * CHAINS * QS_LANES;
}

const qs_cpu_body QS_BODY = {QS_LANES, 2 * sizeof(scalar), workspace_bytes, run, run_tiles, burn};
