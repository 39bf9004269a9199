#include "gpu/launch.h"

enum {
    SCRATCH_BYTES = 256 << 20,      /* unless one row needs more */
    GROUP_SCRATCH_BYTES = 64 << 20, /* for all groups' sums of shared gates */
    TILES_PER_GROUP = 256           /* a group adds them in the working precision, one by one */
};

/* The arguments of every kernel, for one chunk. */
typedef struct chunk {
    qs_tape_arguments shared_tape, row_tape;
    qs_sweep_arguments sweep;
    qs_sum_arguments group_sums, edge_sums;
    qs_weight_arguments weights;
    size_t groups, weight_edges;
    size_t reals; /* in the scratch */
} chunk;

static size_t tile_rows(const qs_gpu_code *code) {
    return (size_t)1 << (code->shape.group_bits - code->shape.team_bits);
}

size_t qs_gpu_wave_rows(const qs_gpu_code *code, const qs_gpu_limits *limits) {
    enum { RESIDENT_GROUPS = 2 }; /* of the adjoint sweep in float32, by its registers */
    return RESIDENT_GROUPS * tile_rows(code) * limits->compute_units;
}

static size_t max_groups(const qs_gpu_code *code, const qs_gpu_limits *limits) {
    const size_t group_bytes =
        QS_AXES * (size_t)code->shared_tape.n_trained * qs_real_size(code->module.precision);
    const size_t wanted = qs_min((size_t)QS_GPU_GROUPS_PER_UNIT * limits->compute_units, QS_SLICE);
    return qs_max(1, qs_min(wanted, GROUP_SCRATCH_BYTES / qs_max(1, group_bytes)));
}

/* Gives a place for `count` reals, aligned for a whole gate. */
static unsigned take(chunk *self, size_t count) {
    const size_t place = self->reals;
    self->reals += qs_round_up(count, 4);
    return (unsigned)place;
}

static void place_tape(chunk *self, qs_tape_arguments *args, const qs_tape *tape, size_t rows) {
    args->rows = (unsigned)rows;
    args->values = take(self, rows * args->n_nodes);
    args->edges = take(self, rows * tape->n_edges);
    args->gates = take(self, rows * args->n_gates * 4);
    args->sums = take(self, rows * args->n_trained * QS_AXES * args->parts);
}

/* Both tapes' edges of shared weights are added up, the row tape's first over slices of rows. */
static void place_weight_sums(chunk *self, const qs_program *program, size_t rows) {
    const uint32_t *first_edge = program->row_tape.first_edge.items + program->n_inputs;
    const unsigned slices = (unsigned)qs_divide_up(rows, QS_SLICE);
    self->weight_edges = first_edge[program->n_weights] - first_edge[0];
    self->edge_sums =
        (qs_sum_arguments){.from = self->row_tape.edges + first_edge[0] * (unsigned)rows,
                           .to = take(self, self->weight_edges * slices),
                           .length = (unsigned)rows,
                           .slices = slices};
    self->weights =
        (qs_weight_arguments){.shared_first_edge = self->shared_tape.first_edge + program->n_inputs,
                              .shared_edges = self->shared_tape.edges,
                              .row_first_edge = self->row_tape.first_edge + program->n_inputs,
                              .row_edges = self->edge_sums.to,
                              .slices = slices};
}

static chunk lay_out(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows) {
    const qs_program *program = code->program;
    chunk self = {
        .shared_tape = code->shared_tape, .row_tape = code->row_tape, .sweep = code->sweep};
    self.groups = qs_min(qs_divide_up(rows, tile_rows(code)), max_groups(code, limits));
    place_tape(&self, &self.shared_tape, &program->shared_tape, 1);
    place_tape(&self, &self.row_tape, &program->row_tape, rows);

    qs_sweep_arguments *sweep = &self.sweep;
    sweep->rows = (unsigned)rows;
    sweep->shared_gates = self.shared_tape.gates;
    sweep->row_gates = self.row_tape.gates;
    sweep->row_sums = self.row_tape.sums;
    sweep->output_parts = take(&self, rows * (sweep->n_outputs + 1) * self.row_tape.parts);
    sweep->group_sums = take(&self, self.groups * self.shared_tape.n_trained * QS_AXES);
    self.group_sums =
        (qs_sum_arguments){sweep->group_sums, self.shared_tape.sums, (unsigned)self.groups, 1};
    if (qs_mode_sums_weights(program->mode))
        place_weight_sums(&self, program, rows);
    return self;
}

size_t qs_gpu_scratch_bytes(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows) {
    return lay_out(code, limits, rows).reals * qs_real_size(code->module.precision);
}

static bool fits(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t rows, size_t room,
                 size_t row_bytes) {
    const size_t scratch = qs_gpu_scratch_bytes(code, limits, rows);
    return scratch <= qs_min(SCRATCH_BYTES, limits->max_allocation) &&
           scratch + rows * row_bytes <= room;
}

size_t qs_gpu_fit_rows(const qs_gpu_code *code, const qs_gpu_limits *limits, size_t wanted,
                       size_t room, size_t row_bytes) {
    /* Kernels number the elements of a chunk's arrays in 32 bits. */
    const qs_program *program = code->program;
    const size_t columns = (size_t)program->n_inputs + program->n_outputs +
                           (program->mode.row_weights ? program->n_weights : 0);
    size_t high = qs_min(wanted, max_groups(code, limits) * TILES_PER_GROUP * tile_rows(code));
    high = qs_max(1, qs_min(high, INT32_MAX / columns));
    if (fits(code, limits, high, room, row_bytes))
        return high;
    size_t low = 1;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        *(fits(code, limits, middle, room, row_bytes) ? &low : &high) = middle;
    }
    return low;
}

typedef struct launcher {
    const qs_gpu_frame *frame;
    qs_gpu_module module;
    qs_error *err;
} launcher;

#define LAUNCH_GROUPS(to, kernel, groups, args)                                                    \
    qs_gpu_frame_launch((to)->frame, (to)->module, kernel, groups, args, sizeof *(args), (to)->err)

#define LAUNCH_ITEMS(to, kernel, items, args)                                                      \
    LAUNCH_GROUPS(to, kernel, qs_divide_up(items, (size_t)1 << (to)->frame->limits.group_bits),    \
                  args)

static qs_status prepare(const launcher *to, const qs_tape_arguments *tape) {
    QS_TRY(LAUNCH_ITEMS(to, QS_KERNEL_EVALUATE, tape->n_nodes ? tape->rows : 0, tape));
    return LAUNCH_ITEMS(to, QS_KERNEL_PREPARE, (size_t)tape->n_gates * tape->rows, tape);
}

static qs_status finish(const launcher *to, const qs_tape_arguments *tape) {
    if (!tape->n_trained)
        return QS_OK;
    QS_TRY(LAUNCH_ITEMS(to, QS_KERNEL_FINISH, (size_t)tape->n_trained * tape->rows, tape));
    return LAUNCH_ITEMS(to, QS_KERNEL_UNWIND, tape->n_nodes ? tape->rows : 0, tape);
}

qs_status qs_gpu_launch_chunk(const qs_gpu_frame *frame, const qs_gpu_code *code, size_t rows,
                              qs_error *err) {
    const qs_program *program = code->program;
    const chunk self = lay_out(code, &frame->limits, rows);
    const launcher to = {frame, code->module, err};
    const qs_gpu_kernel sweep =
        qs_program_has_backward(program) ? QS_KERNEL_ADJOINT : QS_KERNEL_FORWARD;

    QS_TRY(prepare(&to, &self.shared_tape));
    QS_TRY(prepare(&to, &self.row_tape));
    QS_TRY(LAUNCH_GROUPS(&to, sweep, self.groups, &self.sweep));
    QS_TRY(LAUNCH_ITEMS(&to, QS_KERNEL_OUTPUTS, rows * program->n_outputs, &self.sweep));
    QS_TRY(LAUNCH_GROUPS(&to, QS_KERNEL_ADD_UP, QS_AXES * (size_t)self.shared_tape.n_trained,
                         &self.group_sums));
    QS_TRY(finish(&to, &self.shared_tape));
    QS_TRY(finish(&to, &self.row_tape));
    QS_TRY(LAUNCH_ITEMS(&to, QS_KERNEL_ROW_GRADS, rows * self.row_tape.n_sources, &self.row_tape));
    if (!qs_mode_sums_weights(program->mode))
        return QS_OK;
    QS_TRY(LAUNCH_GROUPS(&to, QS_KERNEL_ADD_UP, self.weight_edges * self.edge_sums.slices,
                         &self.edge_sums));
    return LAUNCH_GROUPS(&to, QS_KERNEL_WEIGHT_SUMS, program->n_weights, &self.weights);
}
