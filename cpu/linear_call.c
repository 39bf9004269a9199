/* A chunk's memory holds, in this order: the matrices that the threads share, the memory of a
 * qs_cpu_call for the columns, and that of one for the rows. */
#include "cpu/linear_call.h"

#include "base/clock.h"
#include "base/threads.h"
#include "cpu/call.h"
#include "cpu/row_memory.h"

#include <math.h>

/* The work that a program's sweeps do in the time of one multiply-add of a product. On few bits,
 * the loops are short and there are no gate groups, so a real state also saves less than its work
 * says. */
static double pace_of(const qs_program *program, bool real) {
    static const double by_bits[] = {0.45, 0.55, 0.8, 1.25};
    const size_t last = QS_COUNT(by_bits) - 1, at = program->n_bits - QS_MIN_LINEAR_BITS;
    return at >= last ? by_bits[last] : by_bits[at] * (real ? 0.6 : 1);
}

/* The constants are in multiply-adds of a product, and like the paces they are fits to layered
 * circuits. Each thread clears and adds up slopes of its own, so an entry costs more with more
 * threads. */
static qs_linear_rates rates_of(const qs_cpu_linear_plan *plan, const qs_program *program,
                                size_t threads) {
    enum { FOR_ENTRY = 50, FIXED = 2000 };
    const double pace = pace_of(program, program->real);
    const size_t grain = plan->rows->body->lanes * threads;
    return (qs_linear_rates){.product = pace,
                             .entry = pace * FOR_ENTRY * (double)threads,
                             .fixed = pace * FIXED * (double)grain,
                             .columns = pace / pace_of(program, false),
                             .grain = grain};
}

/* As many of `most` threads as `count` vectors of this `work` are worth. */
static size_t threads_for(size_t most, size_t count, double work) {
    return qs_max(1, qs_min(most, count / (size_t)ceil(QS_CPU_WORK_PER_THREAD / work)));
}

static size_t threads_in_room(const qs_cpu_executor *executor, const qs_cpu_linear_plan *plan) {
    const size_t once = qs_cpu_linear_bytes(plan, 0);
    return executor->room < once ? 0
                                 : (executor->room - once) / (qs_cpu_linear_bytes(plan, 1) - once);
}

/* If the form has memory for fewer threads than the sweeps would use, its steps take that much
 * longer. */
bool qs_cpu_linear_pays(const qs_cpu_executor *executor, const qs_cpu_linear_plan *plan,
                        const qs_slice *whole) {
    const size_t vectors = qs_divide_up(whole->rows, plan->rows->body->lanes);
    const size_t wanted = threads_for(whole->threads, vectors, whole->program->work);
    const size_t threads = qs_min(wanted, threads_in_room(executor, plan));
    if (!threads)
        return false;
    qs_linear_rates rates = rates_of(plan, whole->program, threads);
    const double slowdown = (double)wanted / (double)threads;
    rates.product *= slowdown;
    rates.columns *= slowdown;
    return qs_linear_pays(whole->program, rates, whole->rows);
}

/* A chunk has so many rows that what it pays once is a small part of its time, and the last chunk
 * is no smaller than the others. */
size_t qs_cpu_linear_chunk_rows(const qs_cpu_executor *executor, const qs_slice *whole) {
    enum { TIMES_THE_COLUMNS = 50 };
    const qs_linear_rates rates = rates_of(executor->linear, whole->program, whole->threads);
    const qs_linear_cost cost = qs_linear_cost_of(whole->program->linear, rates);
    const double work =
        fmax(QS_CPU_WORK_PER_CHUNK * (double)rates.grain, TIMES_THE_COLUMNS * cost.once);
    const size_t n_chunks = (size_t)fmax(1, cost.for_row * (double)whole->rows / work);
    return qs_round_up(qs_divide_up(qs_max(1, whole->rows), n_chunks), rates.grain);
}

typedef struct linear_call {
    qs_cpu_call columns, rows;
    qs_slice of_columns, of_rows; /* the chunk, with the program of each */
    qs_cpu_linear_task task;
} linear_call;

static void make_columns(void *context, size_t part, size_t first, size_t end) {
    const linear_call *call = context;
    const qs_cpu_task task = qs_cpu_narrow_task(&call->columns, part, call->of_columns);
    call->columns.plan->body->make_columns(&task, &call->task, first, end);
}

static void run_rows(void *context, size_t part, size_t first, size_t end) {
    linear_call *call = context;
    const qs_cpu_task task =
        qs_cpu_narrow_task(&call->rows, part, qs_cpu_rows_of_vectors(&call->rows, first, end));
    if (!call->rows.plan->body->run_linear(&task, &call->task))
        call->rows.not_finite = true;
}

static void finish_columns(void *context, size_t part, size_t first, size_t end) {
    const linear_call *call = context;
    const qs_cpu_task task = qs_cpu_narrow_task(&call->columns, part, call->of_columns);
    call->columns.plan->body->finish_columns(&task, &call->task, first, end);
}

static size_t bytes_of(const qs_cpu_call *call) {
    return call->plan->shared_bytes + call->threads * call->thread_bytes;
}

static void run_steps(linear_call *call, size_t column_vectors, size_t row_vectors) {
    qs_cpu_prepare_shared(&call->columns);
    qs_cpu_prepare_shared(&call->rows);
    qs_in_ranges(call->columns.threads, column_vectors, make_columns, call);
    qs_in_ranges(call->rows.threads, row_vectors, run_rows, call);
    if (call->of_rows.weight_sums && qs_program_has_backward(call->of_rows.program))
        qs_cpu_finish_shared(&call->rows);
    if (!qs_linear_wants_slopes(call->task.layout->form))
        return;
    qs_in_ranges(call->columns.threads, column_vectors, finish_columns, call);
    qs_cpu_finish_shared(&call->columns);
}

qs_status qs_cpu_linear_run(qs_cpu_executor *executor, qs_slice *chunk, qs_error *err) {
    const qs_cpu_linear_plan *plan = executor->linear;
    const qs_linear_form *form = plan->layout.form;
    const size_t lanes = plan->rows->body->lanes;
    const size_t column_vectors = qs_divide_up(form->n_columns, lanes);
    const size_t row_vectors = qs_divide_up(chunk->rows, lanes);
    const size_t most = qs_min(chunk->threads, threads_in_room(executor, plan));
    const double for_row = qs_linear_cost_of(form, rates_of(plan, chunk->program, most)).for_row;
    linear_call call = {
        .columns = {.plan = plan->columns,
                    .chunk = &call.of_columns,
                    .threads = threads_for(most, column_vectors, form->columns->work),
                    .thread_bytes = plan->columns->thread_bytes},
        .rows = {.plan = plan->rows,
                 .chunk = &call.of_rows,
                 .threads = threads_for(most, row_vectors, for_row),
                 .thread_bytes = plan->row_thread_bytes},
        .of_columns = *chunk,
        .of_rows = *chunk};
    call.of_columns.program = form->columns;
    call.of_rows.program = form->rows;
    QS_TRY(qs_cpu_reserve_rows(
        executor, plan->matrix_bytes + bytes_of(&call.columns) + bytes_of(&call.rows), err));
    call.columns.memory = executor->memory + plan->matrix_bytes;
    call.rows.memory = call.columns.memory + bytes_of(&call.columns);
    call.task = (qs_cpu_linear_task){.layout = &plan->layout,
                                     .shared = executor->memory,
                                     .workspaces = qs_cpu_call_workspace(&call.rows, 0),
                                     .n_workspaces = call.rows.threads,
                                     .workspace_stride = call.rows.thread_bytes};

    const double began = chunk->stopwatch ? qs_seconds() : 0;
    run_steps(&call, column_vectors, row_vectors);
    if (chunk->stopwatch)
        *chunk->stopwatch += qs_seconds() - began;
    chunk->not_finite = call.rows.not_finite;
    return QS_OK;
}
