#include "gpu/encode/shortcut.h"

#include "base/error.h"

#include <stdlib.h>

qs_status qs_gpu_encode_shortcuts(const qs_gpu_code *ordinary,
                                  qs_gpu_shortcut *out[QS_GPU_SHORTCUTS],
                                  qs_gpu_constants *constants, qs_error *err) {
    if (ordinary->program->mode.linear == QS_LINEAR_NEVER ||
        ordinary->module.group_bits != QS_SHORTCUT_GROUP_BITS)
        return QS_OK;
    for (unsigned kind = 0; kind < QS_GPU_SHORTCUTS; kind++) {
        out[kind] = calloc(1, sizeof *out[kind]);
        if (!out[kind])
            return qs_fail_memory(err, "a plan");
        out[kind]->kind = kind;
        QS_TRY(kind == QS_INTERPOLATION
                   ? qs_gpu_encode_interpolation(ordinary, out[kind], constants, err)
                   : qs_gpu_encode_linear(ordinary, out[kind], constants, err));
        if (!out[kind]->code.shortcut) {
            qs_gpu_shortcut_free(out[kind]);
            out[kind] = NULL;
        }
    }
    return QS_OK;
}

void qs_gpu_shortcut_free(qs_gpu_shortcut *shortcut) {
    if (shortcut && shortcut->kind == QS_LINEAR_FORM) {
        free(shortcut->code.passes.items);
        free(shortcut->fixed.passes.items);
        free(shortcut->rows.ops.items);
        free(shortcut->rows.targets.items);
    }
    free(shortcut);
}
