#include "qshard.h"

const char *qs_version(void) {
    return QS_VERSION;
}
