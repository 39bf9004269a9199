#include "gpu/runtime/mixed_scratch.h"

enum {
    CACHE_LINE_REALS = 64,
    /* A work-item of qs_mixed_totals adds up its rows without compensation, so they must be few.
     * With too few, adding up the parts would take as long again. */
    MOST_TOTALLED_ROWS = 1024,
    LEAST_TOTALLED_ROWS = 16
};

/* Reserves whole cache lines, and returns their offset. That is 0 if `count` is. */
static uint64_t take(qs_mixed_chunk *self, size_t count) {
    const size_t offset = qs_round_up(self->base.reals, CACHE_LINE_REALS);
    self->base.reals = offset + count;
    return count ? offset : 0;
}

static void place_tables(qs_mixed_chunk *self, const qs_gpu_code *code, size_t rows) {
    qs_mixed_table *shared = &self->tables.shared, *per_row = &self->tables.per_row;
    self->base = qs_gpu_lay_out_angles(code, rows, per_row->entries + rows * per_row->table_size);
    shared->slopes = (unsigned)take(self, shared->n_slopes);
    per_row->slopes = (unsigned)take(self, rows * per_row->n_slopes);
}

/* A bra is stored only if it goes from one launch to another. */
static void place_states(qs_mixed_chunk *self, qs_mixed_states *states, bool has_ket,
                         bool makes_bra_first) {
    const qs_gpu_mixed_sweep *sweep = states->sweep;
    const size_t reals = qs_mixed_reals(states->rows);
    const size_t visited = sweep->passes.count - sweep->first_visited;
    states->ket = take(self, has_ket ? reals : 0);
    states->bra = take(self, sweep->keeps_bra || visited > !makes_bra_first ? reals : 0);
    states->checkpoints = take(self, reals * states->n_checkpoints);
}

/* The parts of the totals are enough to fill the device, if the rows allow that. */
static unsigned count_total_parts(const qs_gpu_code *code, const qs_gpu_limits *limits,
                                  qs_mixed_rows rows) {
    qs_mixed_rows blocks = rows;
    blocks.count = (unsigned)qs_divide_up(rows.n_outputs, QS_TOTALLED_OUTPUTS);
    const size_t filling =
        qs_divide_up(qs_mixed_wave(limits) << code->module.group_bits, qs_mixed_items(blocks));
    return (unsigned)qs_max(qs_min(filling, qs_divide_up(rows.count, LEAST_TOTALLED_ROWS)),
                            qs_divide_up(rows.count, MOST_TOTALLED_ROWS));
}

static void place_tail(qs_mixed_chunk *self, const qs_gpu_code *code, const qs_gpu_limits *limits) {
    qs_mixed_states *tail = &self->tail;
    const bool trained = tail->sweep->stops.count;
    self->total_parts = trained ? count_total_parts(code, limits, self->own.rows) : 0;
    tail->start = take(self, self->total_parts * qs_mixed_reals(tail->rows));
    place_states(self, tail, trained, false);
}

/* The greatest needs of any launch, in reals. */
typedef struct needs {
    size_t stack, shared_sums, row_sums;
} needs;

static void add_needs(needs *most, const qs_gpu_code *code, const qs_gpu_limits *limits,
                      const qs_mixed_states *states, size_t row_width) {
    const qs_gpu_mixed_sweep *sweep = states->sweep;
    const size_t groups = qs_mixed_groups(code, limits, states->rows);
    const size_t warps = groups << code->module.group_bits >> QS_WARP_BITS;
    const size_t parts = (size_t)states->rows.count * qs_mixed_row_parts(states->rows);
    most->stack = qs_max(most->stack, groups * qs_mixed_portion_reals(code) * sweep->depth);
    most->shared_sums = qs_max(most->shared_sums, warps * sweep->widths[false]);
    most->row_sums = qs_max(most->row_sums, parts * qs_max(row_width, sweep->widths[true]));
}

qs_mixed_chunk qs_gpu_lay_out_mixed(const qs_gpu_code *code, const qs_gpu_limits *limits,
                                    size_t rows) {
    const qs_program *program = code->program;
    const qs_gpu_mixed *mixed = code->mixed;
    const bool linear = code->by_linearity;
    qs_mixed_chunk self = {
        .tables = mixed->tables,
        .own = {linear ? &mixed->head : &mixed->whole, mixed->rows,
                .n_checkpoints = code->checkpoints},
        .tail = {&mixed->tail, mixed->rows, .n_checkpoints = code->tail_checkpoints}};
    self.own.rows.count = (unsigned)rows;
    self.tail.rows.count = linear ? program->n_outputs : 0;
    place_tables(&self, code, rows);
    self.base.small_reals = self.base.reals;

    /* The spare arrays come next, since the kernels for shots take a 32-bit offset. Those kernels
     * also want a whole number of trees from row to row. */
    const unsigned tree_bits = program->mode.shots ? program->readouts.items->bits : 0;
    self.spare_size = qs_round_up(program->mixed->n_spare, (size_t)1 << tree_bits);
    self.spare = (unsigned)take(&self, qs_max(rows, self.tail.rows.count) * self.spare_size);
    place_states(&self, &self.own, self.own.sweep->passes.count,
                 linear || program->mixed->observe.count);

    needs most = {0};
    const size_t output_width = linear ? qs_round_up(program->n_outputs, QS_MIXED_REGISTERS) : 0;
    add_needs(&most, code, limits, &self.own,
              qs_max(output_width, program->mixed->trains_start ? mixed->start_sums.width : 0));
    if (linear) {
        place_tail(&self, code, limits);
        add_needs(&most, code, limits, &self.tail, 0);
    }
    self.stack = take(&self, most.stack);
    self.shared_sums = take(&self, most.shared_sums);
    self.row_sums = take(&self, most.row_sums);
    return self;
}
