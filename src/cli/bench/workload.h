/* The circuits that `qshard bench` knows by name, and those that it reads. */
#ifndef QS_CLI_BENCH_WORKLOAD_H
#define QS_CLI_BENCH_WORKLOAD_H

#include "arguments.h"

#define CLI_DEFAULT_WORKLOAD "layers-8"
#define CLI_WORKLOAD_MIN_WIRES 2

typedef struct cli_workload {
    const char *name;
    qs_circuit *circuit;
    bool input_grads;    /* whether a step takes these beside the weight gradients */
    double fmas_per_row; /* the multiply-adds of a step by the plain adjoint method, or NaN */
} cli_workload;

/* Keeps `name`. Destroy out->circuit whether or not this succeeds. */
cli_status cli_workload_build(const char *name, cli_workload *out);

/* Likewise, from an OpenQASM file. With no `inputs`, every parameter is one. */
cli_status cli_workload_read(const char *path, const cli_arguments *args, cli_workload *out);

/* Enough rows to fill a GPU, or else a CPU, without making a call slow. */
size_t cli_workload_default_rows(const cli_workload *workload, bool gpu);

#endif
