/* Launches the passes of a mixed program, forward and backward, with checkpoints.
 *
 * A trained pass needs the ket before it. A checkpoint costs no time, since a forward pass may as
 * well store its result there. With fewer checkpoints than such kets, some are computed again. */
#ifndef QS_GPU_RUNTIME_MIXED_SWEEP_H
#define QS_GPU_RUNTIME_MIXED_SWEEP_H

#include "gpu/runtime/launcher.h"
#include "gpu/runtime/mixed_scratch.h"

typedef struct qs_mixed_run qs_mixed_run;

/* What a run does at its last stop, where the ket is at the offset `ket`. It must write the outputs
 * and, if there is a backward sweep, leave the bra before that stop. */
typedef qs_status qs_mixed_turn(const qs_mixed_run *run, uint64_t ket);

/* Some rows on their way through one sweep. */
struct qs_mixed_run {
    const qs_launcher *to;
    const qs_mixed_chunk *chunk;
    const qs_mixed_states *states; /* one of the chunk's */
    qs_mixed_turn *turn;           /* NULL if the final ket is not needed */
};

/* Runs the whole sweep, and adds up the slopes of its ops. */
qs_status qs_gpu_run_mixed_sweep(const qs_mixed_run *run);

/* Takes the ket at an offset through the last pass, which leaves it at states->ket. If there is a
 * backward sweep, the same launch takes the outputs' bra back through that pass. */
qs_status qs_gpu_run_last_pass(const qs_mixed_run *run, uint64_t ket);

/* Runs a list of contractions, with the ket at an offset. */
qs_status qs_gpu_contract(const qs_mixed_run *run, qs_mixed_range list, uint64_t ket);

/* Adds up all parts of the sums. `args.parts` need not be set. */
qs_status qs_gpu_add_parts(const qs_launcher *to, qs_mixed_add_arguments args);

/* Adds up some sums at chunk->row_sums, into the rows' slopes. */
qs_status qs_gpu_add_row_slopes(const qs_mixed_run *run, qs_gpu_slope_sums sums);

#endif
