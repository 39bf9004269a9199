#include "gpu/runtime/mixed.h"

#include "compile/mixed/linearity.h"
#include "gpu/runtime/mixed_sweep.h"
#include "gpu/runtime/stored.h"

/* Gives a code's chunks, which have no rows if it does not fit. Memory that only saves time may
 * take a quarter of the device's largest allocation. */
static qs_gpu_choice fit(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t wanted,
                         qs_gpu_demand demand) {
    const size_t rows = qs_gpu_fit_rows(code, limits, wanted, demand.room, demand.row_bytes);
    const size_t scratch = qs_gpu_scratch_bytes(code, limits, rows);
    const bool fits = scratch + rows * demand.row_bytes <= demand.room &&
                      qs_gpu_scratch_bytes(code, limits, 1) <= limits->max_allocation / 4;
    return (qs_gpu_choice){code, fits ? rows : 0};
}

static qs_mixed_rates rates_of(unsigned compute_units, size_t grain) {
    return (qs_mixed_rates){.product = 3, .fixed = 1e6 * compute_units, .grain = grain};
}

double qs_gpu_mixed_work(const qs_slice *whole, unsigned compute_units, size_t grain) {
    const qs_mixed_rates rates = rates_of(compute_units, grain);
    return qs_mixed_linear_pays(whole->program, rates, whole->rows)
               ? qs_mixed_linear_work(whole->program, rates.product)
               : qs_slice_work(whole);
}

qs_gpu_choice qs_gpu_choose_mixed(const qs_gpu_code *code, const qs_gpu_limits *limits,
                                  qs_gpu_demand demand) {
    const qs_gpu_mixed *mixed = code->mixed;
    const size_t wave = qs_gpu_wave_rows(code, limits);
    if (mixed->linear.mixed && demand.rows) {
        const qs_mixed_rates rates = rates_of(limits->compute_units, wave);
        const qs_gpu_choice linear =
            fit(&mixed->linear, limits, qs_max(demand.rows, demand.most_rows), demand);
        if (linear.rows && qs_mixed_linear_pays(code->program, rates, linear.rows))
            return linear;
    }
    /* Checkpoints must not take the room of the rows that fill the device. */
    for (unsigned i = mixed->n_codes; --i;) {
        const qs_gpu_choice ample = fit(&mixed->codes[i], limits, demand.rows, demand);
        if (ample.rows && ample.rows >= qs_min(demand.rows, wave))
            return ample;
    }
    return (qs_gpu_choice){
        code, qs_gpu_fit_rows(code, limits, demand.rows, demand.room, demand.row_bytes)};
}

/* Launches a kernel with these numbers of work-items for the shared table and for each row's. */
static qs_status for_tables(const qs_launcher *to, const qs_mixed_chunk *chunk,
                            qs_gpu_kernel kernel, size_t shared, size_t per_row) {
    size_t groups = 0;
    qs_mixed_table_arguments args = chunk->tables;
    args.angles = qs_gpu_both_angles(to, &chunk->base, shared, per_row, &groups);
    return QS_LAUNCH_GROUPS(to, kernel, groups, &args);
}

/* Writes the outputs that are sums of terms. `args` says where the ket or those sums are. */
static qs_status write_sums(const qs_mixed_run *run, qs_mixed_output_arguments args) {
    const qs_gpu_code *code = run->to->code;
    args.rows = run->states->rows;
    args.terms = code->mixed->terms;
    args.sums = code->mixed->sums;
    args.n_sums = (unsigned)code->program->mixed->sums.count;
    args.shared_guard = run->chunk->tables.shared.entries + QS_GUARD_ENTRY;
    args.row_guard = run->chunk->tables.per_row.entries + QS_GUARD_ENTRY;
    return QS_LAUNCH_ITEMS(run->to, QS_KERNEL_MIXED_OUTPUTS,
                           (size_t)args.rows.count * (args.n_sums + 1), &args);
}

static qs_status measure(const qs_mixed_run *run, uint64_t ket) {
    QS_TRY(qs_gpu_run_last_pass(run, ket));
    QS_TRY(write_sums(run, (qs_mixed_output_arguments){.ket = run->states->ket}));
    return qs_gpu_contract(run, run->to->code->program->mixed->measure, run->states->ket);
}

/* The totals do not depend on the observables. So one sweep of the tail takes the slopes with the
 * totals as its kets, and ends with the observables as its bras. */
static qs_status measure_by_linearity(const qs_mixed_run *run, uint64_t ket) {
    const qs_launcher *to = run->to;
    const qs_mixed_chunk *chunk = run->chunk;
    const qs_mixed_rows rows = run->states->rows;
    const qs_mixed_state_arguments args = {
        .rows = rows,
        .ket = ket,
        .bra = run->states->bra,
        .observables = chunk->tail.bra,
        .totals = chunk->tail.start,
        .sums = {chunk->row_sums, (unsigned)qs_round_up(rows.n_outputs, QS_MIXED_REGISTERS)},
        .parts = chunk->total_parts};
    qs_mixed_rows jobs = rows;
    jobs.count = args.parts * (unsigned)qs_divide_up(rows.n_outputs, QS_TOTALLED_OUTPUTS);
    QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_MIXED_TOTALS, qs_mixed_items(jobs), &args));
    QS_TRY(qs_gpu_add_parts(
        to,
        (qs_mixed_add_arguments){.sums = {args.totals, (unsigned)qs_mixed_reals(chunk->tail.rows)},
                                 .rows = 1,
                                 .room = args.parts,
                                 .destinations = QS_NONE}));
    QS_TRY(qs_gpu_run_mixed_sweep(&(qs_mixed_run){to, chunk, &chunk->tail, NULL}));

    const qs_mixed_add_arguments products = {.sums = args.sums,
                                             .rows = rows.count,
                                             .room = qs_mixed_row_parts(rows),
                                             .destinations = QS_NONE};
    QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_MIXED_PRODUCTS, qs_mixed_items(rows), &args));
    QS_TRY(qs_gpu_add_parts(to, products));
    QS_TRY(write_sums(run, (qs_mixed_output_arguments){.totals = args.sums.offset,
                                                       .stride = products.room * args.sums.width}));
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_MIXED_BRAS, args.bra ? qs_mixed_items(rows) : 0, &args);
}

static qs_status add_start_slopes(const qs_mixed_run *run) {
    const qs_gpu_slope_sums sums = run->to->code->mixed->start_sums;
    const qs_mixed_state_arguments args = {.rows = run->states->rows,
                                           .bra = run->states->bra,
                                           .sums = {run->chunk->row_sums, sums.width}};
    QS_TRY(
        QS_LAUNCH_ITEMS(run->to, QS_KERNEL_MIXED_START_SLOPES, qs_mixed_items(args.rows), &args));
    return qs_gpu_add_row_slopes(run, sums);
}

static qs_status draw(const qs_launcher *to, const qs_mixed_chunk *chunk, qs_draws draws) {
    const unsigned bits = to->code->program->readouts.items->bits;
    qs_readout_arguments args = to->code->readout;
    args.states = (qs_states){bits, (unsigned)(chunk->spare_size >> bits), chunk->spare};
    args.rows = chunk->own.rows.count;
    return qs_gpu_draw(to, args, draws);
}

qs_status qs_gpu_launch_mixed(const qs_pipeline_slot *slot, const qs_gpu_code *code,
                              const qs_slice *chunk, qs_error *err) {
    const qs_launcher to = {slot, code, err};
    qs_mixed_chunk self = qs_gpu_lay_out_mixed(code, &slot->limits, chunk->rows);
    const qs_mixed_table *shared = &self.tables.shared, *per_row = &self.tables.per_row;
    const qs_mixed_run run = {&to, &self, &self.own,
                              code->by_linearity ? measure_by_linearity : measure};
    QS_TRY(qs_gpu_evaluate(&to, &self.base));
    QS_TRY(for_tables(&to, &self, QS_KERNEL_MIXED_PREPARE, shared->n_recipes + self.tables.n_copied,
                      per_row->n_recipes));
    QS_TRY(qs_gpu_run_mixed_sweep(&run));
    if (code->program->mode.shots)
        return draw(&to, &self, chunk->draws);
    if (code->program->mixed->trains_start)
        QS_TRY(add_start_slopes(&run));
    QS_TRY(for_tables(&to, &self, QS_KERNEL_MIXED_FINISH, shared->n_trained, per_row->n_trained));
    return qs_gpu_write_gradients(&to, &self.base);
}
