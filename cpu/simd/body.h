/* The interface of the SIMD body, which is the CPU's vector code for one instruction set and one
 * precision, and for either complex or real states. */
#ifndef QS_CPU_SIMD_BODY_H
#define QS_CPU_SIMD_BODY_H

#include "cpu/scalar/angles.h"
#include "cpu/schedule/schedule.h"
#include "cpu/schedule/term_group.h"
#include "cpu/simd/linear_layout.h"
#include "device/device.h"

/* Workspaces are aligned to this many bytes, so that no two threads share a cache line. */
enum { QS_CPU_ALIGNMENT = 128 };

/* This many vectors of amplitudes lie between the ket and the bra. Without a gap, ket[i] and bra[i]
 * would compete for one set of the cache. */
enum { QS_CPU_STATE_GAP = 17 };

/* The entries of the matrices, in the working precision, with real and imaginary parts in turn. The
 * array is indexed by qs_op.per_row. A narrow plan keeps per-row entries in its workspace. */
typedef struct qs_cpu_entries {
    const void *constant, *of_angles[2];
} qs_cpu_entries;

/* The vectors of amplitudes that the panels of a program's large dense ops need; see
 * large_dense.h. */
static inline size_t qs_cpu_panel_vectors(const qs_program *program) {
    return program->most_targets > QS_SMALL_DENSE_BITS ? (size_t)4 << program->most_targets : 0;
}

/* One thread's rows of a narrow circuit. */
typedef struct qs_cpu_task {
    const qs_program *program;
    const qs_cpu_schedule *schedule;
    const qs_term_groups *term_groups;
    const double *shared_quaternions; /* w, x, y and z of each shared op */
    qs_cpu_entries entries;
    qs_slice slice;
    void *workspace;
    double *totals; /* [qs_cpu_totals]; the body sets these */
} qs_cpu_task;

/* The number of a thread's totals, which are sums over its rows. First come the qs_backward_sums of
 * the shared angle program. Then comes, for each of the qs_weights_in_rows, the part of its
 * gradient that passes through the per-row angle program. */
static inline size_t qs_cpu_totals(const qs_program *program) {
    if (!qs_mode_sums_weights(program->mode))
        return 0;
    return qs_backward_sums(&program->shared_angles) + qs_weights_in_rows(program);
}

/* One thread's tiles of one pass over a row of a wide circuit. The arrays of two are indexed by
 * qs_op.per_row: the shared angle program comes first. */
typedef struct qs_cpu_tiles {
    const qs_program *program;
    const qs_tiling *tiling; /* its low bits are the lane bits */
    const qs_pass *pass;
    const qs_gate_groups *groups;
    const qs_term_groups *term_groups;
    size_t first_group,
        end_group; /* the gate groups of this pass, or its term groups if it measures */
    const double *quaternions[2];
    qs_cpu_entries entries;
    const void *cotangents;
    void *ket, *bra;      /* the bra is NULL without a backward sweep */
    size_t first, end;    /* the numbers of the tiles */
    void *workspace;      /* see wide_pass.h */
    double *overlaps[2];  /* the qs_backward_sums; the body adds to them */
    double *expectations; /* followed by the squared norm; the body adds to them */
} qs_cpu_tiles;

static inline double *qs_cpu_slopes_of(const qs_cpu_tiles *task, const qs_op *op) {
    const qs_program *program = task->program;
    return task->overlaps[op->per_row] +
           qs_first_slope(op->per_row ? &program->row_angles : &program->shared_angles,
                          op->first_entry);
}

typedef struct qs_cpu_body {
    size_t lanes, vector_bytes;
    unsigned parts; /* the reals that a state keeps of each amplitude: 2, or 1 for a real program */
    size_t amplitude_bytes;
    size_t (*workspace_bytes)(const qs_program *program, const qs_cpu_schedule *schedule);
    /* Runs a narrow circuit, and returns whether every number in the rows' arrays was finite. */
    bool (*run)(const qs_cpu_task *task);
    void (*run_tiles)(const qs_cpu_tiles *task);
    /* The three steps of a linear form, which only the bodies for complex states have. The first
     * and the last take the vectors of columns from `first` up to `end`. */
    void (*make_columns)(const qs_cpu_task *task, const qs_cpu_linear_task *linear, size_t first,
                         size_t end);
    bool (*run_linear)(const qs_cpu_task *task, const qs_cpu_linear_task *linear);
    void (*finish_columns)(const qs_cpu_task *task, const qs_cpu_linear_task *linear, size_t first,
                           size_t end);
    /* Does nothing but multiply-adds, to measure the peak rate, and returns how many it did. */
    double (*multiply_add)(size_t repeats);
} qs_cpu_body;

#define QS_CPU_DECLARE_BODIES(isa)                                                                 \
    extern const qs_cpu_body qs_cpu_##isa##_f32, qs_cpu_##isa##_f64, qs_cpu_##isa##_f32_real,      \
        qs_cpu_##isa##_f64_real
QS_CPU_DECLARE_BODIES(baseline);
QS_CPU_DECLARE_BODIES(avx2);
QS_CPU_DECLARE_BODIES(avx512);

#endif
