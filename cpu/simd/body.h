/* The SIMD body, as the rest of the backend sees it. */
#ifndef QS_CPU_SIMD_BODY_H
#define QS_CPU_SIMD_BODY_H

#include "cpu/schedule/schedule.h"
#include "device/device.h"

enum { QS_CPU_ALIGNMENT = 128 }; /* of workspaces: no two threads share a cache line */

/* In vectors. Without a gap, those of the ket and of the bra would compete for one set of the
 * cache. */
enum { QS_CPU_STATE_GAP = 17 };

/* What one thread does of a narrow circuit. */
typedef struct qs_cpu_task {
    const qs_program *program;
    const qs_cpu_schedule *schedule;
    const double *shared_gates; /* w, x, y and z of each */
    qs_slice slice;
    void *workspace;
    double *totals; /* [qs_cpu_totals], to be set */
} qs_cpu_task;

/* Sums over the rows: three for each trained shared gate, then the row tape's share of each shared
 * weight's gradient. */
static inline size_t qs_cpu_totals(const qs_program *program) {
    if (!qs_mode_sums_weights(program->mode))
        return 0;
    return QS_AXES * (size_t)program->shared_angles.n_trained + program->n_weights;
}

/* What one thread does of one pass over a row of a wide circuit. Pairs are for the shared tape and
 * the row tape. */
typedef struct qs_cpu_tiles {
    const qs_program *program;
    const qs_tiling *tiling; /* whose low bits are the lanes' */
    const qs_pass *pass;
    const qs_gate_groups *groups;
    size_t first_group, end_group; /* the pass's */
    const double *gates[2];
    const void *cotangents;
    void *ket, *bra;      /* the bra is NULL without a backward sweep */
    size_t first, end;    /* tiles */
    void *workspace;      /* for two tiles, the gap and two tables */
    double *sums[2];      /* three for each trained gate, to be added to */
    double *expectations; /* likewise, and then the squared norm */
} qs_cpu_tiles;

typedef struct qs_cpu_body {
    size_t lanes, amplitude_bytes;
    size_t (*workspace_bytes)(const qs_program *program, const qs_cpu_schedule *schedule);
    /* Says whether every number in the rows' arrays was finite. */
    bool (*run)(const qs_cpu_task *task);
    void (*run_tiles)(const qs_cpu_tiles *task);
    /* Does nothing but multiply-adds, and returns how many. */
    double (*burn)(size_t repeats);
} qs_cpu_body;

extern const qs_cpu_body qs_cpu_baseline_f32, qs_cpu_baseline_f64;
extern const qs_cpu_body qs_cpu_avx2_f32, qs_cpu_avx2_f64;
extern const qs_cpu_body qs_cpu_avx512_f32, qs_cpu_avx512_f64;

#endif
