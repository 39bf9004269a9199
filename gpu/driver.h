/* The interface between the GPU runtime and an API such as OpenCL or CUDA. An implementation, which
 * is called a driver here, loads kernels, allocates memory, copies, launches and waits.
 *
 * A driver keeps one context for each device, and every module that it has loaded, for the life of
 * the process. Any thread may use a queue, but only one thread at a time. Different queues may be
 * in use at the same time. A lack of memory is QS_ERR_MEMORY, and any other failure is
 * QS_ERR_DEVICE. */
#ifndef QS_GPU_DRIVER_H
#define QS_GPU_DRIVER_H

#include "device/device.h"

/* A module is one build of the kernel source. These macros select it:
 *   QS_DOUBLE         1 for QS_FLOAT64, else 0
 *   QS_REGISTER_BITS  a work-item holds 2^register_bits amplitudes; the value is
 *                     QS_GPU_FEW_REGISTER_BITS or QS_GPU_MANY_REGISTER_BITS
 *   QS_STORED         1 if states are stored in global memory, else 0; 1 requires
 *                     QS_GPU_MANY_REGISTER_BITS
 *   QS_WIDE           1 if a stored state has more than one tile, else 0
 *   QS_DENSE          1 if the circuit has dense ops, else 0; 1 requires QS_STORED
 *   QS_REAL           1 if a state has no imaginary parts, else 0; 1 requires float32,
 *                     QS_GPU_MANY_REGISTER_BITS, no dense ops, and QS_WIDE equal to QS_STORED
 *   QS_GROUP_BITS     every work-group has 2^group_bits work-items
 *   QS_NVIDIA         1 on NVIDIA's GPUs, else 0; the kernels then use inline PTX and warp
 *                     shuffles, and skip the barriers that a warp does not need
 *
 * The modules of the `shortcuts` have a source of their own, and only a precision and `group_bits`.
 * For them OpenCL also defines QS_TENSOR_CORES, as in qs_gpu_limits. Those for `mixed` programs
 * have a third source. They draw shots as from a real stored state, and so have those two flags.
 * The module that scales a `tangent`'s arrays has a fourth. Only CUDA has it, and only in float64.
 */
typedef struct qs_gpu_module {
    qs_precision precision;
    unsigned register_bits;
    bool stored, wide, dense;
    unsigned group_bits;
    bool real, shortcuts, mixed, tangent;
} qs_gpu_module;

enum { QS_GPU_FEW_REGISTER_BITS = 2, QS_GPU_MANY_REGISTER_BITS = 4, QS_GPU_MODULES = 19 };

static inline qs_gpu_module qs_gpu_mixed_module(qs_precision precision, unsigned group_bits) {
    return (qs_gpu_module){.precision = precision,
                           .register_bits = QS_GPU_MANY_REGISTER_BITS,
                           .stored = true,
                           .group_bits = group_bits,
                           .real = true,
                           .mixed = true};
}

/* Numbers the modules from 0 to QS_GPU_MODULES - 1. Each precision has six: few register bits, many
 * register bits, stored, wide, and the last two again with dense ops. The two for real states
 * follow, then those of the shortcuts, those for mixed programs, and the tangent's. Modules that
 * differ only in `group_bits` have the same index. */
static inline unsigned qs_gpu_module_index(qs_gpu_module module) {
    if (module.tangent)
        return 18U;
    if (module.shortcuts || module.mixed)
        return (module.mixed ? 16U : 14U) + (module.precision == QS_FLOAT64);
    if (module.real)
        return 12U + module.wide;
    return 6U * (module.precision == QS_FLOAT64) +
           (module.register_bits == QS_GPU_MANY_REGISTER_BITS) + module.stored + module.wide +
           2U * module.dense;
}

typedef enum qs_gpu_kernel {
    QS_KERNEL_EVALUATE,    /* the nodes of an angle program */
    QS_KERNEL_PREPARE,     /* the quaternions, and the factored rotation blocks */
    QS_KERNEL_FORWARD,     /* the forward sweep, or one pass of it */
    QS_KERNEL_ADJOINT,     /* a sweep or pass that goes backward too */
    QS_KERNEL_OUTPUTS,     /* expectations, from their partial sums */
    QS_KERNEL_ADD_UP,      /* sums over rows */
    QS_KERNEL_FINISH,      /* from generator overlaps to edges */
    QS_KERNEL_UNWIND,      /* from the edges back through the nodes */
    QS_KERNEL_ROW_GRADS,   /* gradients of inputs and per-row weights */
    QS_KERNEL_WEIGHT_SUMS, /* gradients of shared weights */
    QS_KERNEL_ACCUMULATE,  /* adds those over chunks and GPUs */
    QS_KERNEL_CLEAR_TAGS,  /* marks all kept states as missing */
    QS_KERNEL_PEAK_RATE,
    /* Modules with QS_GPU_FEW_REGISTER_BITS lack this kernel and the later ones. */
    QS_KERNEL_JOIN, /* the joined diagonals of rotation blocks */
    /* Only modules with stored states have this kernel and the later ones. */
    QS_KERNEL_NORMALISE, /* an embedding's amplitudes */
    QS_KERNEL_EMBED,     /* the initial ket */
    QS_KERNEL_UNEMBED,   /* from the bra to the gradient of an embedding */
    QS_KERNEL_TALLY,     /* the probability of each outcome, in parts */
    QS_KERNEL_READ_OUT,  /* a readout's outputs */
    QS_KERNEL_PULL,      /* from a readout's cotangents to the bra */
    QS_KERNEL_GROW,      /* the tree of probabilities for shots */
    QS_KERNEL_DRAW,      /* the shots */
    /* Only modules with dense ops have this kernel and the later ones. */
    QS_KERNEL_PREPARE_MATRICES, /* the entries of matrices */
    QS_KERNEL_PROBE,            /* the images of the probes under those matrices */
    QS_KERNEL_CHECK,            /* whether the matrices are unitary */
    QS_KERNEL_MULTIPLY,         /* a matrix times the stored states */
    QS_KERNEL_OUTER_PRODUCTS,   /* the sums of bra times ket, in parts */
    QS_KERNEL_FINISH_MATRICES,  /* from those sums to edges */
    QS_KERNEL_SHORT_SUMS,       /* gradients of shared weights that have few edges */
    /* The modules of the shortcuts have the next kernels, and none of the earlier ones. */
    QS_KERNEL_COUNT_OUT,          /* the inputs of the fixed rows */
    QS_KERNEL_ADD_ARRAYS,         /* sums of parts */
    QS_KERNEL_INTERPOLATE,        /* from a grid's outputs to the rows' */
    QS_KERNEL_DIFFERENTIATE,      /* and to the gradients of the rows' inputs */
    QS_KERNEL_SPLIT_GRID,         /* a grid's outputs, for tensor cores */
    QS_KERNEL_TENSOR_INTERPOLATE, /* from those to the rows' outputs */
    QS_KERNEL_SPREAD,             /* from the rows' cotangents to a grid's */
    QS_KERNEL_SPREAD_FEW,         /* the same for a small grid */
    QS_KERNEL_REAL_PRODUCT,       /* a product of real matrices */
    QS_KERNEL_PACK_STARTS,        /* from stored kets to a linear form's starts */
    QS_KERNEL_UNPACK_STARTS,      /* and back, with their bras */
    QS_KERNEL_PACK_MATRIX,        /* from the columns' kets to a real matrix */
    QS_KERNEL_UNPACK_SLOPES,      /* from its slopes to the columns' bras */
    /* The modules for mixed programs have the next kernels. They also have the earlier ones
     * that run nodes, add up gradients and draw shots. */
    QS_KERNEL_MIXED_PREPARE,      /* the tables of entries */
    QS_KERNEL_MIXED_FORWARD,      /* a forward pass */
    QS_KERNEL_MIXED_ADJOINT,      /* a backward pass */
    QS_KERNEL_MIXED_CONTRACT,     /* one contraction */
    QS_KERNEL_MIXED_OUTPUTS,      /* the outputs that are sums of terms */
    QS_KERNEL_MIXED_START_SLOPES, /* the slopes of the initial ket, in parts */
    QS_KERNEL_MIXED_ADD,          /* sums of parts */
    QS_KERNEL_MIXED_FINISH,       /* from slopes to edges */
    QS_KERNEL_MIXED_TOTALS,       /* by linearity, the sums of the rows' kets */
    QS_KERNEL_MIXED_PRODUCTS,     /* their products with the observables */
    QS_KERNEL_MIXED_BRAS,         /* and their bras */
    QS_KERNEL_SCALE_TANGENT,      /* the only kernel of the tangent's module */
    QS_GPU_KERNELS
} qs_gpu_kernel;

bool qs_gpu_has_kernel(qs_gpu_module module, unsigned kernel);

/* The name of each kernel's function in the kernel source. */
extern const char *const qs_gpu_kernel_names[QS_GPU_KERNELS];

/* Every kernel takes this many buffers and then one struct by value. */
enum { QS_GPU_BUFFERS = 9 };

enum { QS_GPU_MIN_GROUP_BITS = 5, QS_GPU_MAX_GROUP_BITS = 8 };
enum { QS_GPU_GROUP_SIZES = QS_GPU_MAX_GROUP_BITS - QS_GPU_MIN_GROUP_BITS + 1 };

/* The most local memory that any kernel needs for each work-item, in bytes. */
enum { QS_GPU_LOCAL_BYTES_PER_ITEM = 176 };

typedef struct qs_gpu_limits {
    unsigned group_bits; /* log2 of the largest work-group size that the device allows */
    unsigned compute_units;
    uint64_t max_allocation; /* in bytes */
    bool tensor_cores;       /* whether it has some that beat its float32 arithmetic */
} qs_gpu_limits;

/* A product on tensor cores takes two instructions at the rate of TF32. NVIDIA's GPUs for data
 * centres still gain from that, but the others run TF32 at little more than float32's rate. */
static inline bool qs_gpu_has_fast_tensor_cores(unsigned major, unsigned minor) {
    return (major == 8 && minor == 0) || major == 9 || major == 10;
}

/* The offset of a view is a multiple of this many bytes, which suits every OpenCL device. */
enum { QS_GPU_VIEW_ALIGNMENT = 4096 };

/* Device memory, which every queue of the device may use. A zeroed struct means no buffer. */
typedef struct qs_gpu_buffer {
    union {
        void *object;     /* OpenCL */
        uint64_t address; /* CUDA */
    };
} qs_gpu_buffer;

/* Pinned (page-locked) host memory, which the device can copy from and to asynchronously. */
typedef struct qs_gpu_pinned {
    void *data;
    void *object; /* the driver's handle, if it needs one */
} qs_gpu_pinned;

typedef struct qs_gpu_launch {
    qs_gpu_module module; /* must have been loaded through the same queue */
    qs_gpu_kernel kernel;
    size_t groups;                /* the number of work-groups, from 1 to 2^31 - 1 */
    const qs_gpu_buffer *buffers; /* [QS_GPU_BUFFERS]; unused ones may be zeroed */
    const void *arguments;        /* copied before `launch` returns */
    size_t arguments_size;
} qs_gpu_launch;

/* A queue of commands for one device, which run in the order that they were issued. */
typedef struct qs_gpu_queue qs_gpu_queue;

typedef qs_status qs_gpu_issue(const void *context, qs_gpu_queue *queue, qs_error *err);

/* A sequence of commands that may recur, so that a driver can record it once and replay it.
 * `issue(context, queue, err)` puts the commands on `queue`. Two sequences with the same `issue`
 * and `key` are identical, unless the queue has freed memory in between. */
typedef struct qs_gpu_commands {
    uint64_t key[QS_GPU_BUFFERS + 6];
    qs_gpu_issue *issue;
    const void *context;
} qs_gpu_commands;

typedef struct qs_gpu_driver {
    qs_status (*open)(const qs_device *device, qs_gpu_queue **out, qs_gpu_limits *limits,
                      qs_error *err);
    /* The queue must be idle, unless its device has failed. */
    void (*close)(qs_gpu_queue *queue);
    /* Makes the module's kernels ready for this queue, and is quick if they already are. Returns
     * QS_ERR_LIMIT if the device cannot run the kernels with 2^group_bits work-items in a
     * work-group but the caller may try a smaller `group_bits`. */
    qs_status (*load)(qs_gpu_queue *queue, qs_gpu_module module, qs_error *err);

    /* Sizes must be above zero. Memory that is freed must have been allocated, and no command may
     * be using it. */
    qs_status (*allocate)(qs_gpu_queue *queue, size_t bytes, qs_gpu_buffer *out, qs_error *err);
    void (*deallocate)(qs_gpu_queue *queue, qs_gpu_buffer buffer);
    /* A view is a range of a buffer, which kernels take as a buffer of its own. No launch may have
     * a view together with its buffer. `drop_view` may be NULL, and need not wait for launches. */
    qs_status (*view)(qs_gpu_buffer buffer, size_t offset, size_t bytes, qs_gpu_buffer *out,
                      qs_error *err);
    void (*drop_view)(qs_gpu_buffer view);
    qs_status (*pin)(qs_gpu_queue *queue, size_t bytes, qs_gpu_pinned *out, qs_error *err);
    void (*unpin)(qs_gpu_queue *queue, qs_gpu_pinned pinned);

    /* `upload`, `download` and `launch` start their work and may return before it ends. The caller
     * must not touch the host memory of a copy, whether pinned or not, until `wait` returns. */
    qs_status (*upload)(qs_gpu_queue *queue, qs_gpu_buffer to, const void *from, size_t bytes,
                        qs_error *err);
    qs_status (*download)(qs_gpu_queue *queue, void *to, qs_gpu_buffer from, size_t bytes,
                          qs_error *err);
    qs_status (*launch)(qs_gpu_queue *queue, const qs_gpu_launch *launch, qs_error *err);
    qs_status (*wait)(qs_gpu_queue *queue, qs_error *err);
    /* `mark` and `follow` order two queues of one device. The commands that `queue` gets after a
     * `follow` wait for the commands that `leader` got before its latest `mark`. */
    qs_status (*mark)(qs_gpu_queue *queue, qs_error *err);
    qs_status (*follow)(qs_gpu_queue *queue, const qs_gpu_queue *leader, qs_error *err);

    /* May be NULL. It has the same effect as calling `commands->issue`, but is quicker for a
     * sequence that the queue has seen before. */
    qs_status (*replay)(qs_gpu_queue *queue, const qs_gpu_commands *commands, qs_error *err);
} qs_gpu_driver;

#endif
