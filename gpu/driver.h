/* What the GPU pipeline needs from an API such as OpenCL or CUDA: load, allocate, copy, launch,
 * wait.
 *
 * A driver keeps one context for each device, and each module once loaded, for the life of the
 * process. Any thread may use a queue, one at a time; different queues are used at the same time.
 * A lack of memory is QS_ERR_MEMORY, and any other failure QS_ERR_DEVICE. */
#ifndef QS_GPU_DRIVER_H
#define QS_GPU_DRIVER_H

#include "device/device.h"

/* The kernel source is built once for each module, with these macros:
 *   QS_DOUBLE      1 for QS_FLOAT64, else 0
 *   QS_REGISTER_BITS   QS_GPU_FEW_REGISTER_BITS or QS_GPU_MANY_REGISTER_BITS
 *   QS_STORED      1 for states in memory, which take QS_GPU_MANY_REGISTER_BITS, else 0
 *   QS_WIDE        1 for stored states of more than one tile, else 0
 *   QS_GROUP_BITS  every work-group has 2^group_bits items
 *   QS_NVIDIA      1 where inline PTX works, else 0 */
typedef struct qs_gpu_module {
    qs_precision precision;
    unsigned register_bits;
    bool stored, wide;
    unsigned group_bits;
} qs_gpu_module;

enum { QS_GPU_FEW_REGISTER_BITS = 2, QS_GPU_MANY_REGISTER_BITS = 4, QS_GPU_MODULES = 8 };

/* Modules that differ only in `group_bits` have the same index. */
static inline unsigned qs_gpu_module_index(qs_gpu_module module) {
    return 4U * (module.precision == QS_FLOAT64) +
           (module.register_bits == QS_GPU_MANY_REGISTER_BITS) + module.stored + module.wide;
}

typedef enum qs_gpu_kernel {
    QS_KERNEL_EVALUATE,
    QS_KERNEL_PREPARE,
    QS_KERNEL_FORWARD,
    QS_KERNEL_ADJOINT,
    QS_KERNEL_OUTPUTS,
    QS_KERNEL_ADD_UP,
    QS_KERNEL_FINISH,
    QS_KERNEL_UNWIND,
    QS_KERNEL_ROW_GRADS,
    QS_KERNEL_WEIGHT_SUMS,
    QS_KERNEL_ACCUMULATE,
    QS_KERNEL_PEAK_RATE,
    QS_KERNEL_FACTOR, /* not with QS_GPU_FEW_REGISTER_BITS */
    /* Only where states are stored. */
    QS_KERNEL_NORMALISE,
    QS_KERNEL_EMBED,
    QS_KERNEL_UNEMBED,
    QS_KERNEL_TALLY,
    QS_KERNEL_READ_OUT,
    QS_KERNEL_PULL,
    QS_KERNEL_GROW,
    QS_KERNEL_DRAW,
    QS_GPU_KERNELS
} qs_gpu_kernel;

static inline unsigned qs_gpu_kernel_count(qs_gpu_module module) {
    if (module.register_bits == QS_GPU_FEW_REGISTER_BITS)
        return QS_KERNEL_FACTOR;
    return module.stored ? QS_GPU_KERNELS : QS_KERNEL_NORMALISE;
}

extern const char *const qs_gpu_kernel_names[QS_GPU_KERNELS];

/* Every kernel takes this many buffers and then one struct by value. */
enum { QS_GPU_BUFFERS = 8 };

enum { QS_GPU_MIN_GROUP_BITS = 5, QS_GPU_MAX_GROUP_BITS = 8 };
enum { QS_GPU_GROUP_SIZES = QS_GPU_MAX_GROUP_BITS - QS_GPU_MIN_GROUP_BITS + 1 };

/* The most local memory that any kernel needs for each work-item, in bytes. */
enum { QS_GPU_LOCAL_BYTES_PER_ITEM = 176 };

typedef struct qs_gpu_limits {
    unsigned group_bits; /* of the largest work-group that the device allows */
    unsigned compute_units;
    uint64_t max_allocation; /* in bytes */
} qs_gpu_limits;

/* Device memory, which every queue of the device may use. All zero stands for none. */
typedef struct qs_gpu_buffer {
    union {
        void *object;     /* OpenCL */
        uint64_t address; /* CUDA */
    };
} qs_gpu_buffer;

/* Host memory that the device can copy from and to while the host does other things. */
typedef struct qs_gpu_pinned {
    void *data;
    void *object; /* the driver's own */
} qs_gpu_pinned;

typedef struct qs_gpu_launch {
    qs_gpu_module module; /* loaded through this queue */
    qs_gpu_kernel kernel;
    size_t groups;                /* from 1 to 2^31 - 1 */
    const qs_gpu_buffer *buffers; /* [QS_GPU_BUFFERS]; some may be none */
    const void *arguments;        /* copied before `launch` returns */
    size_t arguments_size;
} qs_gpu_launch;

/* Commands on one device, which run in order. */
typedef struct qs_gpu_queue qs_gpu_queue;

typedef qs_status qs_gpu_issue(const void *context, qs_gpu_queue *queue, qs_error *err);

/* Commands that may come again: `issue` puts them on the queue that it is given. Those with the
 * same `issue` and key are equal, for as long as the queue frees nothing. */
typedef struct qs_gpu_commands {
    uint64_t key[QS_GPU_BUFFERS + 6];
    qs_gpu_issue *issue;
    const void *context;
} qs_gpu_commands;

typedef struct qs_gpu_driver {
    qs_status (*open)(const qs_device *device, qs_gpu_queue **out, qs_gpu_limits *limits,
                      qs_error *err);
    void (*close)(qs_gpu_queue *queue); /* the queue is idle, or its device has failed */
    /* Makes the module's kernels ready for this queue. Quick when they already are. It gives
     * QS_ERR_LIMIT if they cannot fill the module's work-groups, and smaller ones may do. */
    qs_status (*load)(qs_gpu_queue *queue, qs_gpu_module module, qs_error *err);

    /* Sizes are above zero. What is freed was allocated, and no command is using it. */
    qs_status (*allocate)(qs_gpu_queue *queue, size_t bytes, qs_gpu_buffer *out, qs_error *err);
    void (*deallocate)(qs_gpu_queue *queue, qs_gpu_buffer buffer);
    qs_status (*pin)(qs_gpu_queue *queue, size_t bytes, qs_gpu_pinned *out, qs_error *err);
    void (*unpin)(qs_gpu_queue *queue, qs_gpu_pinned pinned);

    /* These three start their work and need not wait for it. Host memory, pinned or not, stays
     * untouched until `wait` returns. */
    qs_status (*upload)(qs_gpu_queue *queue, qs_gpu_buffer to, const void *from, size_t bytes,
                        qs_error *err);
    qs_status (*download)(qs_gpu_queue *queue, void *to, qs_gpu_buffer from, size_t bytes,
                          qs_error *err);
    qs_status (*launch)(qs_gpu_queue *queue, const qs_gpu_launch *launch, qs_error *err);
    qs_status (*wait)(qs_gpu_queue *queue, qs_error *err);
    /* Commands after a `follow` wait for those that `leader`, a queue of the same device, had
     * before its latest `mark`. */
    qs_status (*mark)(qs_gpu_queue *queue, qs_error *err);
    qs_status (*follow)(qs_gpu_queue *queue, const qs_gpu_queue *leader, qs_error *err);

    /* Optional. Has the effect of issuing the commands, and is quicker for ones that it has seen.
     */
    qs_status (*replay)(qs_gpu_queue *queue, const qs_gpu_commands *commands, qs_error *err);
} qs_gpu_driver;

#endif
