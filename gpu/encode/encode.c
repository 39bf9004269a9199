#include "gpu/encode/encode.h"

#include "device/tile_limit.h"
#include "gpu/encode/dense.h"
#include "gpu/encode/passes.h"

_Static_assert(sizeof(qs_sweep_arguments) <= 128, "see gpu/records.h");

/* A tile is made of ranges of 2^4 consecutive amplitudes, or twice as many real ones, if its team
 * has that many members. */
enum { CACHE_LINE_BITS = 4 };

static qs_status add_angle_program(const qs_gpu_code *code, const qs_angle_program *angles,
                                   qs_angles_arguments *args, qs_gpu_constants *constants,
                                   qs_error *err) {
    const qs_program *program = code->program;
    const qs_mode mode = program->mode;
    const unsigned first_source = mode.input_grads ? 0 : program->n_inputs;
    const unsigned row_weights = mode.row_weights ? program->n_weights : 0;
    *args = (qs_angles_arguments){.n_inputs = program->n_inputs,
                                  .n_weights = program->n_weights,
                                  .n_nodes = (unsigned)angles->nodes.count,
                                  .n_quaternions = angles->n_quaternions,
                                  .n_trained = angles->n_trained,
                                  .weight_stride = row_weights,
                                  .first_source = first_source,
                                  .n_sources = program->n_inputs +
                                               (mode.weight_grads ? row_weights : 0) - first_source,
                                  .parts = 1};
    QS_TRY(qs_gpu_add_array(constants, angles->nodes, &args->nodes, err));
    QS_TRY(qs_gpu_add_array(constants, angles->factors, &args->factors, err));
    QS_TRY(qs_gpu_add_array(constants, angles->first_factor, &args->first_factor, err));
    QS_TRY(qs_gpu_add_array(constants, angles->first_edge, &args->first_edge, err));
    return qs_gpu_add_reals(constants, angles->numbers.items, angles->numbers.count,
                            code->module.precision, &args->numbers, err);
}

qs_status qs_gpu_encode_angles(qs_gpu_code *code, qs_gpu_constants *constants, qs_error *err) {
    const qs_program *program = code->program;
    QS_TRY(add_angle_program(code, &program->shared_angles, &code->shared_angles, constants, err));
    return add_angle_program(code, &program->row_angles, &code->row_angles, constants, err);
}

static void count_overlaps(qs_gpu_code *code) {
    const qs_program *program = code->program;
    code->quads[false].n_overlaps = program->shared_angles.n_trained;
    code->quads[true].n_overlaps = program->row_angles.n_trained;
    for (size_t i = 0; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        if (op->trained && qs_gpu_fits_quad(op))
            code->quads[op->per_row].n_overlaps += QS_QUAD_OVERLAPS;
    }
}

static void describe_sweep(qs_gpu_code *code) {
    const qs_program *program = code->program;
    const unsigned team_bits = code->shape.team_bits;
    qs_sweep_arguments *sweep = &code->sweep;
    *sweep = (qs_sweep_arguments){.n_outputs = program->n_outputs,
                                  .n_expectations = (unsigned)program->expectations.count,
                                  .team_bits = team_bits};
    if (code->module.stored)
        sweep->states = (qs_states){.n_bits = program->n_bits,
                                    .count = qs_program_has_backward(program) ? 2 : 1};
    if (code->module.wide) {
        sweep->span_bits = team_bits; /* a row's sums have one part */
        sweep->first_output = code->quads[false].n_overlaps + code->quads[true].n_overlaps;
        code->n_accumulators = QS_AXES * (sweep->first_output + sweep->n_expectations + 1);
    } else { /* add_over_span needs a span of at least four work-items */
        sweep->span_bits = team_bits < 2 ? 0 : (unsigned)qs_min(team_bits, QS_WARP_BITS);
        code->n_accumulators = QS_AXES * code->quads[false].n_overlaps;
    }
    code->row_angles.parts = 1U << (team_bits - sweep->span_bits);
}

static qs_status add_embeddings_and_readouts(qs_gpu_code *code, qs_gpu_constants *constants,
                                             qs_error *err) {
    const qs_program *program = code->program;
    code->embed =
        (qs_embed_arguments){.n_embeddings = (unsigned)program->embeddings.count,
                             .n_amplitudes = (unsigned)program->row_angles.amplitudes.count / 2,
                             .bits = program->embedded_bits,
                             .trained = program->trains_embeddings};
    code->readout = (qs_readout_arguments){.n_readouts = (unsigned)program->readouts.count,
                                           .n_outputs = program->n_outputs,
                                           .outputs_state = program->outputs_state,
                                           .norm_parts = code->row_angles.parts,
                                           .has_bra = code->module.wide};
    QS_TRY(qs_gpu_add_array(constants, program->embeddings, &code->embed.embeddings, err));
    QS_TRY(qs_gpu_add_array(constants, program->row_angles.amplitudes, &code->embed.operands, err));
    return qs_gpu_add_array(constants, program->readouts, &code->readout.readouts, err);
}

/* Whether only the sweeps work on the stored states. All other kernels take an amplitude's index
 * for its address. */
static bool only_sweeps_read(const qs_program *program, unsigned room) {
    for (size_t i = 0; i < program->ops.count; i++) {
        const qs_op *op = &program->ops.items[i];
        if (op->n_targets && (op->n_targets > room || !qs_gpu_fits_quad(op)))
            return false;
    }
    return !program->readouts.count && !program->embeddings.count;
}

qs_status qs_gpu_encode(const qs_program *program, qs_precision precision, unsigned group_bits,
                        qs_gpu_code *code, qs_gpu_constants *constants, qs_error *err) {
    unsigned tile_bits = 0;
    QS_TRY(qs_tile_bits_limit(&tile_bits, err));
    tile_bits = (unsigned)qs_min(qs_min(tile_bits, QS_GPU_MANY_REGISTER_BITS + group_bits),
                                 program->n_bits);
    const bool wide = tile_bits < program->n_bits;
    const bool dense = program->most_targets;
    const bool stored = wide || dense || program->embeddings.count || program->readouts.count;
    const unsigned register_bits = tile_bits <= QS_GPU_FEW_REGISTER_BITS && !stored
                                       ? QS_GPU_FEW_REGISTER_BITS
                                       : QS_GPU_MANY_REGISTER_BITS;
    const unsigned team_bits = tile_bits > register_bits ? tile_bits - register_bits : 0;
    const bool real = program->real && precision == QS_FLOAT32 && wide == stored &&
                      register_bits == QS_GPU_MANY_REGISTER_BITS;
    code->program = program;
    code->module =
        (qs_gpu_module){precision, register_bits, stored, wide, dense, group_bits, .real = real};
    code->shape = (qs_gpu_shape){register_bits, team_bits, group_bits, real};
    QS_TRY(qs_gpu_encode_angles(code, constants, err));
    count_overlaps(code);
    describe_sweep(code);
    if (stored)
        QS_TRY(add_embeddings_and_readouts(code, constants, err));

    const unsigned low_bits = (unsigned)qs_min(team_bits, CACHE_LINE_BITS + real);
    const qs_tile_shape tiles = {.tile_bits = tile_bits,
                                 .low_bits = low_bits,
                                 .rearranges =
                                     wide && only_sweeps_read(program, tile_bits - low_bits),
                                 .stage_bits = wide ? register_bits : 0,
                                 .tiles_dense = qs_gpu_fits_quad};
    qs_tiling tiling = {0};
    qs_status status = qs_tile(program, tiles, &tiling, err);
    if (status == QS_OK)
        status = qs_gpu_encode_passes(code, &tiling, constants, err);
    qs_tiling_free(&tiling);
    return status;
}
