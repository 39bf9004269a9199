#include "compile/picker.h"

#include <string.h>

static bool is_ready(const qs_picker *picker, uint32_t op) {
    const qs_op_list *list = &picker->list;
    for (size_t i = 0; i < picker->n_waiting; i++)
        if (!qs_ops_commute(list, &list->ops[op], &list->ops[picker->waiting[i]]))
            return false;
    return true;
}

void qs_picker_round(qs_picker *picker, bool (*take)(void *context, uint32_t op), void *context) {
    const size_t n_carried = picker->n_waiting;
    picker->n_waiting = 0;
    for (size_t i = 0; i < n_carried ||
                       (picker->n_seen < picker->list.count && picker->n_waiting < QS_MAX_WAITING);
         i++) {
        const uint32_t op = i < n_carried ? picker->waiting[i] : (uint32_t)picker->n_seen++;
        if (!is_ready(picker, op) || !take(context, op))
            picker->waiting[picker->n_waiting++] = op;
    }
}

void qs_picker_take_next(qs_picker *picker) {
    if (picker->n_waiting)
        memmove(picker->waiting, picker->waiting + 1,
                --picker->n_waiting * sizeof *picker->waiting);
    else
        picker->n_seen++;
}
