/* The device interface: all that the splitter knows of a backend, and all that a backend is told.
 * Arguments arrive validated. Messages need not name the device: the caller adds that. */
#ifndef QS_DEVICE_DEVICE_H
#define QS_DEVICE_DEVICE_H

#include "base/error.h"
#include "device/cap.h"
#include "device/slice.h"

typedef struct qs_backend qs_backend;

enum {
    QS_MAX_DEVICES = 64,             /* for each backend */
    QS_MAX_CHOSEN = 128,             /* in a list */
    QS_MAX_PARTS = QS_MAX_CHOSEN + 1 /* of a call on a card that is not in the list */
};

/* A device that was found. It lasts as long as the process. */
typedef struct qs_device {
    qs_device_info info;       /* the registry fills in `name` */
    const qs_backend *backend; /* ... and these two */
    unsigned index;
    bool is_host;     /* it computes on the host's own cores; "auto" takes any other for a GPU */
    unsigned units;   /* its cores, or what in a GPU is like one of NVIDIA's multiprocessors */
    uint8_t uuid[16]; /* the same under every API that sees the card; all zero if unknown */
} qs_device;

/* The least time that rows could take: the latency, and `per_row` for each of at least `grain`. */
typedef struct qs_estimate {
    double latency, per_row;
    size_t grain;
} qs_estimate;

enum { QS_MAX_PIPELINE_SLOTS = 3 };

/* How an engine wants its rows: in chunks of at most `rows`, with one under way on each track. */
typedef struct qs_chunking {
    size_t rows;
    unsigned slots;
} qs_chunking;

/* Each backend has its own types behind these. One thread at a time uses an engine and its plans.
 */
typedef struct qs_executor qs_executor; /* queues and scratch memory on a device */
typedef struct qs_plan qs_plan;         /* a program in the form that an engine runs */

typedef struct qs_streams qs_streams;

struct qs_backend {
    /* Fills in up to QS_MAX_DEVICES zeroed devices, or fails with the reason that there is none.
     * Called at most once in a process. */
    qs_status (*discover)(qs_device *devices, unsigned *count, qs_error *err);
    /* Touches no device, and is quick. `whole` is all rows of the call. */
    qs_estimate (*estimate)(const qs_device *device, const qs_slice *whole);

    qs_status (*open)(const qs_device *device, qs_cap *cap, qs_executor **out, qs_error *err);
    void (*close)(qs_executor *executor); /* after `reset`, and `release` of its plans */
    /* Waits for whatever is under way, drops its results and frees the memory for rows. It comes
     * after any failure and, under a cap, before a new plan or another kind of call. */
    void (*reset)(qs_executor *executor);
    /* The bytes that `reset` would free, on the device and on the host together. */
    size_t (*held)(qs_executor *executor);
    /* The program outlives the plan. */
    qs_status (*plan)(qs_executor *executor, const qs_program *program, qs_precision precision,
                      qs_plan **out, qs_error *err);
    void (*release)(qs_executor *executor, qs_plan *plan);

    /* Starts a call. Equal calls get equal chunking, and equal chunks give equal bits. */
    qs_status (*begin)(qs_executor *executor, qs_plan *plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err);
    /* `submit` starts a chunk of at least one row on a free track, and `collect` waits for it. A
     * chunk that fails has added nothing to its weight sums. `collect` is NULL where `submit`
     * waits. */
    qs_status (*submit)(qs_executor *executor, const qs_plan *plan, unsigned slot, qs_slice *chunk,
                        qs_error *err);
    qs_status (*collect)(qs_executor *executor, const qs_plan *plan, unsigned slot, qs_slice *chunk,
                         qs_error *err);

    /* Measures multiply-adds per second. */
    qs_status (*peak_rate)(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err);

    const qs_streams *streams; /* NULL for a backend that takes only host memory */
};

/* One engine's rows of a call on a card's memory. There may be none. */
typedef struct qs_part {
    const qs_device *device;
    qs_executor *executor;
    qs_plan *plan;
    qs_slice slice;
} qs_part;

typedef struct qs_queued_call {
    const qs_cuda_place *place;
    bool capturing;
    bool timed;           /* whether `poll` is to learn how long the parts take */
    size_t label;         /* which `poll` then gives back */
    size_t rows;          /* of all parts */
    void *weight_sum;     /* where the shared weights' gradient goes, or NULL */
    const qs_part *parts; /* the first is on the card that has the data */
    size_t n_parts;
} qs_queued_call;

#define QS_UNPREPARED_CAPTURE "a capture cannot allocate; make the same call once before capturing"

/* Calls on a card's own memory, in the order of a stream of the caller's. */
struct qs_streams {
    qs_status (*is_capturing)(const qs_device *device, void *stream, bool *out, qs_error *err);
    /* Refuses memory that is not the card's. Not for use during a capture. */
    qs_status (*check_pointer)(const qs_device *device, const void *pointer, qs_error *err);
    /* Copies between the card and the host, and waits. */
    qs_status (*copy)(const qs_device *device, void *stream, void *to, const void *from,
                      size_t bytes, qs_error *err);
    /* The caller's scratch that would serve the first part best. */
    size_t (*scratch_bytes)(const qs_queued_call *call);
    /* Does not wait. Its messages name the device. */
    qs_status (*enqueue)(const qs_queued_call *call, qs_error *err);
    /* The rows per second of an engine's last timed part, once: when that has ended. Else 0. */
    double (*poll)(qs_executor *executor, size_t *label);
};

#endif
