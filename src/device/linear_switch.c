#include "device/linear_switch.h"

#include <stdlib.h>
#include <string.h>

qs_status qs_linear_switch(qs_linear_use *out, qs_error *err) {
    const char *text = getenv("QSHARD_LINEAR");
    if (!text || !*text)
        *out = QS_LINEAR_IF_FASTER;
    else if (strcmp(text, "0") == 0)
        *out = QS_LINEAR_NEVER;
    else if (strcmp(text, "1") == 0)
        *out = QS_LINEAR_ALWAYS;
    else
        return qs_fail(err, QS_ERR_ARGUMENT, "QSHARD_LINEAR is \"%.100s\"; it must be 0 or 1",
                       text);
    return QS_OK;
}
