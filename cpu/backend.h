/* The CPU backend, as the registry of backends sees it. */
#ifndef QS_CPU_BACKEND_H
#define QS_CPU_BACKEND_H

#include "device/device.h"

extern const qs_backend qs_cpu_backend;

#endif
