/* The device interface: all that the splitter knows of a backend, and all that a backend is told.
 *
 * A backend is a qs_backend, which is a table of functions, and an entry in the table of
 * src/split/registry.c. cpu/backend.c is the smallest example. A backend for another GPU API needs
 * much less: it supplies a qs_gpu_driver to the shared GPU runtime, as cl/ and cuda/ do.
 *
 * The functions are called in this order, where an indented step may repeat:
 *
 *     discover                      once in a process
 *       open                        once for each worker, when it is first used
 *         plan                      once for each mode and precision
 *           begin                   for each call
 *             submit, collect       for each chunk of the call's rows
 *       reset, release, close       when the simulator is destroyed
 *
 * What to compute. A backend never sees a circuit. It gets a qs_program (compile/program.h), and
 * rows in a qs_slice (slice.h). For each row it writes the outputs, and the gradients that the
 * program's mode asks for. It adds the gradient of shared weights to the slice's `weight_sums`. It
 * sets the slice's `not_finite` if an array that it reads or writes holds NaN or infinity; that is
 * not a failure, and the splitter finds the row.
 *
 * Threads. One thread at a time uses an executor and its plans, but not always the same thread.
 * Several executors may be in use at once, on the same device too.
 *
 * Memory. The executor reports its plans to its qs_cap, and keeps its memory for rows within the
 * room that the cap gives (cap.h). It should keep that memory between calls, until `reset`.
 *
 * Errors. Arguments arrive validated. A function that fails puts a message in `err`, without the
 * device's name, which the caller adds. After QS_ERR_MEMORY the caller frees what it can and may
 * try again, with smaller chunks if `submit` or `collect` failed. After any other failure, other
 * devices take the rows. Either way, the executor must work again after `reset`. */
#ifndef QS_DEVICE_DEVICE_H
#define QS_DEVICE_DEVICE_H

#include "base/error.h"
#include "device/cap.h"
#include "device/slice.h"

typedef struct qs_backend qs_backend;

enum {
    QS_MAX_DEVICES = 64, /* the most devices of one backend */
    QS_MAX_CHOSEN = 128, /* the most entries in a list of devices */
    /* The most parts of a queued call, whose source GPU need not be in the list. */
    QS_MAX_PARTS = QS_MAX_CHOSEN + 1
};

/* A device that `discover` has found. It lasts as long as the process. The registry fills in
 * `info.name`, `backend` and `index`, and works out `info.in_all`. The backend fills in the
 * rest. */
typedef struct qs_device {
    qs_device_info info;
    const qs_backend *backend;
    unsigned index;   /* among the backend's devices */
    bool is_host;     /* whether it computes on the host's cores; if not, "auto" calls it a GPU */
    unsigned units;   /* its cores, or a GPU's equivalents of NVIDIA's multiprocessors */
    uint8_t uuid[16]; /* the same under every API that sees the GPU; all zero if unknown */
} qs_device;

/* A lower bound on the seconds that a device takes for some rows:
 *
 *     latency + per_row * max(rows, grain).
 *
 * `grain`, which is at least 1, is the number of rows that it takes to fill the device. `per_row`
 * must be above 0. Err on the fast side: "auto" never tries a device whose bound is worse than
 * another's measured time. */
typedef struct qs_estimate {
    double latency, per_row;
    size_t grain;
} qs_estimate;

enum { QS_MAX_PIPELINE_SLOTS = 3 };

/* How an executor wants a call's rows: in chunks of at most `rows`, which is at least 1, and with
 * up to `slots` chunks in flight, from 1 to QS_MAX_PIPELINE_SLOTS. Each chunk in flight has a
 * pipeline slot, which stands for its queue and buffers. */
typedef struct qs_chunking {
    size_t rows;
    unsigned slots;
} qs_chunking;

/* These two types are never defined. Each backend casts pointers to its own structs to them. */
typedef struct qs_executor qs_executor; /* queues and scratch memory on a device */
typedef struct qs_plan qs_plan;         /* a program in the form that an executor runs */

typedef struct qs_streams qs_streams;

/* Every function is required, except where its comment says that it may be NULL. */
struct qs_backend {
    /* Fills in from 1 to QS_MAX_DEVICES of the zeroed `devices`, or fails with the reason that
     * there is none. It is called at most once in a process. A forked child does not use the
     * devices that its parent found, except that it discovers the CPU again. */
    qs_status (*discover)(qs_device *devices, unsigned *count, qs_error *err);
    /* Bounds the time of the call whose rows are `whole`. It may be called for every call, and
     * before `open`, so it must be quick and must not touch the device or the rows' data. If the
     * slice has a stopwatch, the bound leaves out transfers. */
    qs_estimate (*estimate)(const qs_device *device, const qs_slice *whole);

    /* Creates an executor. The cap outlives it. After a failure there is nothing to close. */
    qs_status (*open)(const qs_device *device, qs_cap *cap, qs_executor **out, qs_error *err);
    /* Frees an executor, after `reset` and after `release` of all its plans. */
    void (*close)(qs_executor *executor);
    /* Waits for the chunks in flight, drops their results and frees the memory for rows. Plans stay
     * valid. It is called after any failure, before plans are released, and between calls when any
     * thread needs the memory (idle.h). Under a cap, it is also called before a new plan or another
     * kind of call. */
    void (*reset)(qs_executor *executor);
    /* Gives the bytes that `reset` would free, on the device and on the host together. */
    size_t (*held)(qs_executor *executor);
    /* Turns a program into the form that this executor runs. The program outlives the plan. After a
     * failure there is nothing to release. */
    qs_status (*plan)(qs_executor *executor, const qs_program *program, qs_precision precision,
                      qs_plan **out, qs_error *err);
    /* Frees a plan, and takes its bytes off the cap. */
    void (*release)(qs_executor *executor, qs_plan *plan);

    /* Begins a call, and says how to cut it into chunks. `whole` has all of the call's rows, though
     * this executor may get only some of them. Slow preparation, such as building kernels, belongs
     * here or in `plan`, because the device's speed is timed from when this returns.
     *
     * Equal calls must get equal chunking, and equal chunks must give equal bits. The caller may
     * use smaller chunks and fewer slots than were asked for. No function marks the end of a
     * call. */
    qs_status (*begin)(qs_executor *executor, qs_plan *plan, const qs_slice *whole,
                       qs_chunking *out, qs_error *err);
    /* Starts a chunk of at least one row, in a free pipeline slot below the chunking's `slots`. The
     * chunk's arrays are in host memory. They and `*chunk` stay valid until `collect` or `reset`.
     * If this or `collect` fails, the chunk must have added nothing to its `weight_sums`, because
     * its rows will be run again. */
    qs_status (*submit)(qs_executor *executor, const qs_plan *plan, unsigned slot, qs_slice *chunk,
                        qs_error *err);
    /* Waits until a chunk's results are in its arrays, which frees its pipeline slot. Chunks are
     * collected in the order that they were submitted. This may be NULL if `submit` does all the
     * work before it returns. */
    qs_status (*collect)(qs_executor *executor, const qs_plan *plan, unsigned slot, qs_slice *chunk,
                         qs_error *err);

    /* Measures the device's peak rate, in multiply-adds per second, with up to `threads` host
     * threads. */
    qs_status (*peak_rate)(qs_executor *executor, qs_precision precision, size_t threads,
                           double *rate, qs_error *err);

    const qs_streams *streams; /* NULL for a backend that takes only host memory */
};

/* The rest of this file concerns only backends that take arrays in GPU memory.
 *
 * A part is one executor's share of a queued call. Its slice points into the source GPU's memory,
 * and may have no rows. */
typedef struct qs_part {
    const qs_device *device;
    qs_executor *executor;
    qs_plan *plan;
    qs_slice slice;
} qs_part;

/* A call on GPU memory that only queues work. */
typedef struct qs_queued_call {
    const qs_cuda_place *place; /* the caller's stream and scratch */
    bool capturing;             /* whether that stream is capturing a graph */
    bool timed;                 /* whether to time the parts, for `poll` */
    size_t profile;             /* the index of the call profile, which `poll` gives back */
    size_t rows;                /* the rows of all parts together */
    void *weight_sum;           /* where the shared weights' gradient goes, or NULL */
    qs_kept_rows kept;          /* of all rows; a forward call must clear their tags */
    const qs_part *parts;       /* the first is on the source GPU, which holds the arrays */
    size_t n_parts;
    /* If not NULL, the call is a tangent's. The parts then run on its inner arrays, which take
     * `tangent_bytes`, and the backend does the stages of kernel/tangent_math.h around them. */
    const struct qs_tangent_view *tangent; /* from compile/tangent_records.h */
    size_t tangent_bytes;
} qs_queued_call;

/* The message for a capture that would have to allocate. */
#define QS_UNPREPARED_CAPTURE "a capture cannot allocate; make the same call once before capturing"

/* The functions for arrays in GPU memory. Their work is ordered by a stream of the caller's. */
struct qs_streams {
    /* Says whether the stream is capturing a graph. */
    qs_status (*is_capturing)(const qs_device *device, void *stream, bool *out, qs_error *err);
    /* Refuses memory that is not the device's. It is not called during a capture. */
    qs_status (*check_pointer)(const qs_device *device, const void *pointer, qs_error *err);
    /* Copies between the GPU and the host, in either direction, and waits for the copy. */
    qs_status (*copy)(const qs_device *device, void *stream, void *to, const void *from,
                      size_t bytes, qs_error *err);
    /* Gives the size of the caller's scratch that would serve the first part best. The parts have
     * no rows yet, so it goes by the call's `rows`. */
    size_t (*scratch_bytes)(const qs_queued_call *call);
    /* Gives the source GPU's memory for a tangent's inner arrays, at a multiple of 16. It is valid
     * for an `enqueue` of the same call that follows at once. The parts have no rows yet. */
    qs_status (*place_tangent)(const qs_queued_call *call, void **memory, qs_error *err);
    /* Queues all parts, so that later work in the caller's stream sees their results, and does not
     * wait. It takes the place of `begin`, `submit` and `collect`. Several devices take part, so
     * its messages must name the device. */
    qs_status (*enqueue)(const qs_queued_call *call, qs_error *err);
    /* If the executor's last timed part has ended, this gives that part's rows per second and its
     * call's `profile`. It gives each measurement once, and otherwise 0. It does not wait. */
    double (*poll)(qs_executor *executor, size_t *profile);
};

#endif
