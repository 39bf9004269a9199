/* The device interface: all that the splitter knows of a backend, and all that a backend is told.
 * Arguments arrive validated. Messages need not name the device: the caller adds that. */
#ifndef QS_RUN_DEVICE_H
#define QS_RUN_DEVICE_H

#include "qshard.h"

typedef struct qs_program qs_program;
typedef struct qs_backend qs_backend;

enum { QS_MAX_DEVICES = 64 }; /* for each backend */

/* A device that was found. It lasts as long as the process. */
typedef struct qs_device {
    qs_device_info info;       /* the registry fills in `name` */
    const qs_backend *backend; /* ... and these two */
    unsigned index;
    bool is_host;     /* it computes on the host's own cores */
    uint8_t uuid[16]; /* the same under every API that sees the card; all zero if unknown */
} qs_device;

/* Consecutive rows of a batch, at least one, in host memory. Arrays are as in qs_batch, and NULL
 * where the program has no use for them. */
typedef struct qs_slice {
    size_t rows;
    const void *inputs, *weights, *cotangents;
    void *outputs, *input_grads;
    void *weight_grads;  /* where weights are per row */
    double *weight_sums; /* where they are shared: [n_weights], to be added to */
    double *stopwatch;   /* if not NULL, add to it the seconds of computing, without transfers */
} qs_slice;

/* Each backend has its own types behind these. One thread at a time uses an engine and its plans.
 */
typedef struct qs_engine qs_engine; /* one simulator's queues and scratch memory on a device */
typedef struct qs_plan qs_plan;     /* a program in the form that an engine runs */

struct qs_backend {
    /* Fills in up to QS_MAX_DEVICES zeroed devices, or fails with the reason that there is none.
     * Called at most once in a process. */
    qs_status (*discover)(qs_device *devices, unsigned *count, qs_error *err);
    qs_status (*open)(const qs_device *device, const qs_options *options, qs_engine **out,
                      qs_error *err);
    void (*close)(qs_engine *engine);
    /* The program outlives the plan. */
    qs_status (*plan)(qs_engine *engine, const qs_program *program, qs_precision precision,
                      qs_plan **out, qs_error *err);
    void (*release)(qs_engine *engine, qs_plan *plan);
    /* Blocks until done. Takes any number of rows in bounded memory; equal calls give equal bits.
     */
    qs_status (*run)(qs_engine *engine, const qs_plan *plan, const qs_slice *slice, qs_error *err);
    /* Measures multiply-adds per second. */
    qs_status (*ceiling)(qs_engine *engine, qs_precision precision, double *rate, qs_error *err);
};

static inline size_t qs_real_size(qs_precision precision) {
    return precision == QS_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline double qs_real_at(const void *reals, size_t index, qs_precision precision) {
    return precision == QS_FLOAT32 ? ((const float *)reals)[index] : ((const double *)reals)[index];
}

static inline void qs_real_set(void *reals, size_t index, qs_precision precision, double value) {
    if (precision == QS_FLOAT32)
        ((float *)reals)[index] = (float)value;
    else
        ((double *)reals)[index] = value;
}

#endif
