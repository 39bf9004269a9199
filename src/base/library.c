#include "base/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* Differs between a process and its child. Unlike getpid, reading it costs no system call. */
static unsigned generation;

static void note_fork(void) {
    generation++;
}

qs_status qs_library_load(qs_library *library, void *table, qs_error *err) {
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        const char *reason = dlerror();
        return qs_fail(err, QS_ERR_DEVICE, "%s is missing (%s); it comes with %s", library->title,
                       reason ? reason : library->file, library->source);
    }
    for (size_t i = 0; i < library->n_symbols; i++) {
        const qs_symbol *symbol = &library->symbols[i];
        void *address = dlsym(handle, symbol->name);
        if (!address)
            return qs_fail(err, QS_ERR_DEVICE,
                           "%s is too old (%s has no %s); a newer one comes with %s",
                           library->title, library->file, symbol->name, library->source);
        memcpy((char *)table + symbol->offset, (const void *)&address, sizeof address);
    }
    if (pthread_atfork(NULL, NULL, note_fork) != 0)
        return qs_fail_memory(err, "a fork handler");
    library->generation = generation;
    return QS_OK;
}

qs_status qs_library_check_process(const qs_library *library, qs_error *err) {
    if (library->generation != generation)
        return qs_fail(err, QS_ERR_DEVICE,
                       "%s was loaded before this process was forked, and does not survive a fork; "
                       "fork first, start a new program, or use the device \"cpu\"",
                       library->title);
    return QS_OK;
}
