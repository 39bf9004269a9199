/* The circuits that `qshard bench` times: built-in ones by name, and others from OpenQASM files. */
#ifndef QS_CLI_BENCH_WORKLOAD_H
#define QS_CLI_BENCH_WORKLOAD_H

#include "arguments.h"

#define CLI_DEFAULT_WORKLOAD "layers-8"
#define CLI_WORKLOAD_MIN_WIRES 2
#define CLI_WORKLOAD_MAX_EMBEDDED_WIRES 16

typedef struct cli_workload {
    const char *name;
    qs_circuit *circuit;
    bool input_grads;    /* whether a step computes input gradients as well as weight gradients */
    double fmas_per_row; /* the multiply-adds of a step by the plain adjoint method, or NaN */
} cli_workload;

/* Builds a workload by name, and keeps the pointer `name`. Destroy out->circuit whether or not the
 * call succeeds. */
cli_status cli_workload_build(const char *name, cli_workload *out);

/* Reads a workload from an OpenQASM file. Without --inputs, every parameter is an input. Destroy
 * out->circuit whether or not the call succeeds. */
cli_status cli_workload_read(const char *path, const cli_arguments *args, cli_workload *out);

/* Returns enough rows to keep a GPU busy, or else a CPU, without making a call slow. */
size_t cli_workload_default_rows(const cli_workload *workload, bool gpu);

#endif
