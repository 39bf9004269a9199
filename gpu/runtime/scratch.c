#include "gpu/runtime/scratch.h"

#include "gpu/runtime/dense.h"
#include "gpu/runtime/mixed_scratch.h"
#include "gpu/runtime/shortcut.h"

enum {
    /* The usual limit. Wide circuits get twice that, and shortcuts and mixed programs four times.
     */
    SCRATCH_BYTES = 256 << 20,
    /* The limit for the accumulators of all work-groups, unless a single wave needs more. */
    GROUP_SCRATCH_BYTES = 64 << 20,
    /* The work-groups that a compute unit holds at once, given the registers of qs_adjoint in
     * float32. */
    RESIDENT_GROUPS = 2,
    /* A narrow circuit's work-group adds up its portions without compensation, so they must be
     * few. */
    PORTIONS_PER_GROUP = 256
};

static size_t teams_of(const qs_gpu_code *code) {
    return (size_t)1 << (code->shape.group_bits - code->shape.team_bits);
}

size_t qs_gpu_wave_rows(const qs_gpu_code *code, const qs_gpu_limits *limits) {
    if (code->mixed)
        return qs_divide_up(qs_mixed_wave(limits) * qs_mixed_portion_reals(code),
                            (size_t)1 << code->program->n_bits);
    return code->module.wide ? 1 : RESIDENT_GROUPS * teams_of(code) * limits->compute_units;
}

static size_t accumulator_reals(const qs_gpu_code *code) {
    return code->module.wide ? 2 : 1;
}

/* A circuit of many gates may take more than the usual scratch, to keep a whole wave at work.
 * Offsets count reals in 32 bits, which sets the bound of 2 GiB. */
static size_t long_scratch_bytes(const qs_gpu_limits *limits) {
    return qs_min((size_t)2 << 30, limits->max_allocation / 8);
}

/* The most work-groups for a sweep, each of which needs its own accumulators. It is a number of
 * whole waves that fits in GROUP_SCRATCH_BYTES, or else one wave. Under a memory cap, a wide
 * circuit keeps to that limit even if it then has less than a wave. */
static size_t max_groups(const qs_gpu_code *code, const qs_gpu_limits *limits) {
    const size_t group_bytes =
        code->n_accumulators * accumulator_reals(code) * qs_real_size(code->module.precision);
    const size_t wanted = qs_min((size_t)QS_GPU_GROUPS_PER_UNIT * limits->compute_units,
                                 QS_PART_TERMS / accumulator_reals(code));
    const size_t wave = (size_t)RESIDENT_GROUPS * limits->compute_units;
    const size_t waves = GROUP_SCRATCH_BYTES / qs_max(1, group_bytes) / wave;
    const size_t most =
        code->module.wide && code->capped ? GROUP_SCRATCH_BYTES : long_scratch_bytes(limits);
    return qs_max(1,
                  qs_min(qs_min(wanted, qs_max(1, waves) * wave), most / qs_max(1, group_bytes)));
}

/* Reserves `count` reals of the scratch and returns their offset, which is aligned for a
 * quaternion. */
static unsigned take(qs_gpu_chunk *self, size_t count) {
    const size_t offset = self->reals;
    self->reals += qs_round_up(count, 4);
    return (unsigned)offset;
}

static void place_angles(qs_gpu_chunk *self, qs_angles_arguments *args,
                         const qs_angle_program *angles, qs_gpu_quads quads, size_t rows) {
    args->rows = (unsigned)rows;
    args->values = take(self, rows * args->n_nodes);
    args->edges = take(self, rows * angles->n_edges);
    args->quaternions =
        take(self, rows * (args->n_quaternions + (size_t)QS_QUAD_QUATERNIONS * quads.count) * 4);
    args->overlaps = take(self, rows * quads.n_overlaps * QS_AXES * args->parts);
}

/* A shared weight's gradient is the sum of its edges in both angle programs. The per-row edges are
 * first added up over the rows, QS_PART_TERMS rows to a part. */
static void place_weight_sums(qs_gpu_chunk *self, const qs_program *program, size_t rows) {
    const uint32_t *first_edge = program->row_angles.first_edge.items + program->n_inputs;
    const unsigned parts = (unsigned)qs_divide_up(rows, QS_PART_TERMS);
    self->weight_edges = first_edge[program->n_weights] - first_edge[0];
    self->edge_sums =
        (qs_sum_arguments){.from = self->row_angles.edges + first_edge[0] * (unsigned)rows,
                           .to = take(self, self->weight_edges * parts),
                           .length = (unsigned)rows,
                           .parts = parts};
    self->weights = (qs_weight_arguments){
        .shared_first_edge = self->shared_angles.first_edge + program->n_inputs,
        .shared_edges = self->shared_angles.edges,
        .row_first_edge = self->row_angles.first_edge + program->n_inputs,
        .row_edges = self->edge_sums.to,
        .parts = parts,
        .n_weights = program->n_weights};
}

/* With few rows, a sweep lasts as long as one work-group needs to issue its instructions. So if
 * compute units would be idle, twice as many work-groups take half the rows each. A flush needs a
 * work-item for each pending overlap in the half that stays. */
static bool can_halve_portions(const qs_gpu_code *code) {
    return teams_of(code) > 1 && !code->module.dense &&
           1U << (code->shape.group_bits - 1) >= QS_AXES * QS_LEAST_PENDING;
}

static void place_narrow(qs_gpu_chunk *self, const qs_gpu_code *code, const qs_gpu_limits *limits,
                         size_t rows) {
    qs_sweep_arguments *sweep = &self->sweep;
    const size_t most_groups = max_groups(code, limits);
    const size_t few_groups = qs_min(most_groups, limits->compute_units);
    const size_t portions = qs_divide_up(rows, teams_of(code));
    const size_t halves =
        can_halve_portions(code) ? qs_divide_up(2 * rows, teams_of(code)) : portions;
    self->groups = halves <= few_groups ? halves : qs_min(portions, most_groups);
    self->pass_flags =
        (portions <= few_groups ? QS_PASS_HAS_FEW_ROWS : 0) |
        (can_halve_portions(code) && halves <= few_groups ? QS_PASS_HALVES_PORTIONS : 0);
    sweep->output_parts = take(self, rows * (sweep->n_expectations + 1) * self->row_angles.parts);
    /* A chunk of fewer rows must never need more scratch. */
    const size_t reserved = qs_max(self->groups, qs_min(halves, few_groups));
    sweep->group_sums = take(self, reserved * code->n_accumulators);
}

/* A row's accumulators of per-row overlaps and of expectations are added up by one launch, so their
 * sums must lie in one array. */
static void place_wide(qs_gpu_chunk *self, const qs_gpu_code *code, const qs_gpu_limits *limits,
                       size_t rows) {
    const size_t most_groups = max_groups(code, limits);
    qs_sweep_arguments *sweep = &self->sweep;
    const size_t tiles =
        (size_t)1 << (sweep->states.n_bits - code->shape.register_bits - code->shape.team_bits);
    const size_t groups = qs_min(rows * qs_divide_up(tiles, teams_of(code)), most_groups);
    const unsigned shared_accumulators = QS_AXES * code->quads[false].n_overlaps;
    sweep->row_groups = (unsigned)(groups / rows);
    self->groups = rows * sweep->row_groups;
    sweep->output_parts =
        self->row_angles.overlaps + (unsigned)rows * QS_AXES * code->quads[true].n_overlaps;
    /* The per-row overlaps were reserved last, so this extends their array. */
    take(self, rows * QS_AXES * (sweep->n_expectations + 1));
    sweep->group_sums = take(self, 2 * groups * code->n_accumulators);
    self->row_sums =
        (qs_sum_arguments){sweep->group_sums + 2 * (unsigned)self->groups * shared_accumulators,
                           self->row_angles.overlaps, 2 * sweep->row_groups, 1};
    self->row_accumulators = rows * (code->n_accumulators - shared_accumulators);
}

/* The stored states come last in the scratch, so that only their first offset must fit in 32
 * bits. */
static void place_states(qs_gpu_chunk *self, const qs_gpu_code *code, size_t rows) {
    enum { CACHE_LINE_REALS = 64 }; /* the states are aligned to cache lines */
    qs_sweep_arguments *sweep = &self->sweep;
    qs_embed_arguments *embed = &self->embed;
    qs_readout_arguments *readout = &self->readout;
    *embed = code->embed;
    embed->angles = self->row_angles;
    embed->memory =
        take(self, rows * QS_START_SIZE(embed->n_amplitudes, embed->n_embeddings, embed->trained));
    *readout = code->readout;
    readout->rows = (unsigned)rows;
    readout->norms = sweep->output_parts + sweep->n_expectations * readout->rows *
                                               (code->module.wide ? QS_AXES : readout->norm_parts);
    embed->sums = readout->tallies = take(self, rows << (code->module.wide ? QS_PART_BITS : 1));

    self->small_reals = self->reals = qs_round_up(self->reals, CACHE_LINE_REALS);
    sweep->states.offset = take(self, (code->module.real ? 1 : 2) * rows * sweep->states.count
                                          << sweep->states.n_bits);
    embed->states = readout->states = sweep->states;
}

qs_gpu_chunk qs_gpu_lay_out(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows) {
    const qs_program *program = code->program;
    qs_gpu_chunk self = {.shared_angles = code->shared_angles,
                         .row_angles = code->row_angles,
                         .blocks = code->blocks,
                         .sweep = code->sweep};
    take(&self, (size_t)QS_BLOCK_REALS * code->blocks.count);
    place_angles(&self, &self.shared_angles, &program->shared_angles, code->quads[false], 1);
    place_angles(&self, &self.row_angles, &program->row_angles, code->quads[true], rows);
    (code->module.wide ? place_wide : place_narrow)(&self, code, limits, rows);

    qs_sweep_arguments *sweep = &self.sweep;
    sweep->rows = (unsigned)rows;
    sweep->shared_quaternions = self.shared_angles.quaternions;
    sweep->row_quaternions = self.row_angles.quaternions;
    sweep->row_overlaps = self.row_angles.overlaps;
    self.group_sums = (qs_sum_arguments){sweep->group_sums, self.shared_angles.overlaps,
                                         (unsigned)(self.groups * accumulator_reals(code)), 1};
    if (qs_mode_sums_weights(program->mode))
        place_weight_sums(&self, program, rows);
    self.dense = take(&self, qs_gpu_dense_reals(code, rows));
    self.small_reals = self.reals;
    if (code->module.stored)
        place_states(&self, code, rows);
    return self;
}

qs_gpu_chunk qs_gpu_lay_out_angles(const qs_gpu_code *code, size_t rows, size_t reserved) {
    const qs_program *program = code->program;
    qs_gpu_chunk self = {
        .shared_angles = code->shared_angles, .row_angles = code->row_angles, .reals = reserved};
    place_angles(&self, &self.shared_angles, &program->shared_angles, code->quads[false], 1);
    place_angles(&self, &self.row_angles, &program->row_angles, code->quads[true], rows);
    if (qs_mode_sums_weights(program->mode))
        place_weight_sums(&self, program, rows);
    return self;
}

/* Gives a chunk whose sizes are those of the scratch, for either kind of program. */
static qs_gpu_chunk measure(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows) {
    return code->mixed ? qs_gpu_lay_out_mixed(code, limits, rows).base
                       : qs_gpu_lay_out(code, limits, rows);
}

qs_status qs_gpu_check_size(const qs_gpu_code *code, const qs_gpu_limits *limits, qs_error *err) {
    const qs_gpu_chunk one = measure(code, limits, 1);
    if (one.small_reals > INT32_MAX)
        return qs_fail(err, QS_ERR_LIMIT, "one row needs a scratch of %zu numbers; the most is %d",
                       one.small_reals, INT32_MAX);
    return qs_check_one_row(one.reals * qs_real_size(code->module.precision),
                            limits->max_allocation, "the device's largest allocation", err);
}

size_t qs_gpu_scratch_bytes(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows) {
    const size_t reals = code->shortcut ? qs_gpu_shortcut_reals(code->shortcut, limits, rows)
                                        : measure(code, limits, rows).reals;
    return reals * qs_real_size(code->module.precision);
}

static size_t scratch_limit(const qs_gpu_code *code, const qs_gpu_limits *limits) {
    const size_t usual = (size_t)SCRATCH_BYTES
                         << (code->shortcut || code->mixed ? 2 : code->module.wide);
    const size_t for_a_wave = qs_gpu_scratch_bytes(code, limits, qs_gpu_wave_rows(code, limits));
    return qs_min(qs_max(usual, qs_min(for_a_wave, long_scratch_bytes(limits))),
                  limits->max_allocation);
}

static bool fits(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows, size_t room,
                 size_t row_bytes) {
    const size_t scratch = qs_gpu_scratch_bytes(code, limits, rows);
    return scratch <= scratch_limit(code, limits) && scratch + rows * row_bytes <= room;
}

/* The most rows of a chunk for which no work-group has too many portions. */
static size_t most_summed_rows(const qs_gpu_code *code, const qs_gpu_limits *limits) {
    if (code->by_linearity || (code->shortcut && code->shortcut->kind == QS_INTERPOLATION))
        return SIZE_MAX;
    if (code->mixed)
        return PORTIONS_PER_GROUP * qs_gpu_wave_rows(code, limits);
    return max_groups(code, limits) * (code->module.wide ? 1 : PORTIONS_PER_GROUP * teams_of(code));
}

size_t qs_gpu_fit_rows(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t wanted,
                       size_t room, size_t row_bytes) {
    /* The kernels index a chunk's arrays with 32-bit numbers. */
    const qs_program *program = code->program;
    const size_t columns = (size_t)program->n_inputs + program->n_outputs +
                           (program->mode.row_weights ? program->n_weights : 0);
    size_t high = qs_min(wanted, most_summed_rows(code, limits));
    high = qs_max(1, qs_min(high, INT32_MAX / qs_max(1, columns)));
    if (fits(code, limits, high, room, row_bytes))
        return high;
    size_t low = 1;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(fits(code, limits, middle, room, row_bytes) ? &low : &high) = middle;
    }
    return low;
}
