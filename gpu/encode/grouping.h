/* Decides which consecutive ops of a stage become one instruction, and which of two schedules gives
 * the cheaper instructions. */
#ifndef QS_GPU_ENCODE_GROUPING_H
#define QS_GPU_ENCODE_GROUPING_H

#include "gpu/encode/encode.h"

typedef enum qs_gpu_group_kind {
    QS_GROUP_OF_ONE,
    QS_GROUP_BLOCK,         /* shared rotations without conditions, on different register bits */
    QS_GROUP_PER_ROW_BLOCK, /* the same for per-row rotations */
    QS_GROUP_SIGNS          /* phases that always multiply by -1 */
} qs_gpu_group_kind;

typedef struct qs_gpu_group {
    qs_gpu_group_kind kind;
    size_t count;
} qs_gpu_group;

/* The group that begins with the first of `most` placed ops of the list. In a wide circuit's
 * backward sweep, a QS_GROUP_BLOCK that is not undone may have per-row rotations too. */
qs_gpu_group qs_gpu_first_group(const qs_gpu_code *code, qs_op_list list, const qs_placed_op *ops,
                                size_t most, bool backward);

/* Works like qs_schedule_ops for a narrow circuit, with the phases early or late, whichever is
 * cheaper. The choice does not depend on which ops are trained. */
qs_status qs_gpu_schedule_narrow(const qs_gpu_code *code, qs_op_list list, const qs_layout *first,
                                 qs_schedule *schedule, qs_error *err);

#endif
