/* Reporting failures to the caller. */
#ifndef QS_BASE_ERROR_H
#define QS_BASE_ERROR_H

#include "qshard.h"

/* Formats the message into `err`, which may be NULL. */
void qs_error_set(qs_error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "<subject>: " before the message that `err` holds. */
void qs_error_prefix(qs_error *err, const char *subject);

/* Returns `status` and, if that is a failure, puts "<subject>: " before its message. */
static inline qs_status qs_about(const char *subject, qs_status status, qs_error *err) {
    if (status != QS_OK)
        qs_error_prefix(err, subject);
    return status;
}

/* Sets the message and gives `status`. It is a macro so that static analysers see which status
 * comes back. */
#define qs_fail(err, status, ...) (qs_error_set(err, __VA_ARGS__), (status))

#define qs_fail_memory(err, what) qs_fail(err, QS_ERR_MEMORY, "not enough host memory for %s", what)

/* Returns from the calling function unless `call` succeeds. Use it only where the function holds
 * nothing that must be freed. */
#define QS_TRY(call)                                                                               \
    do {                                                                                           \
        const qs_status tried = (call);                                                            \
        if (tried != QS_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

qs_status qs_check_reserved(const char *name, const uint64_t *reserved, size_t bytes,
                            qs_error *err);

/* Refuses a public struct whose `reserved` fields are not all zero. The pointer may be NULL. The
 * calling function must have `err` in scope. */
#define QS_REQUIRE_KNOWN(pointer)                                                                  \
    QS_TRY((pointer)                                                                               \
               ? qs_check_reserved(#pointer, (pointer)->reserved, sizeof(pointer)->reserved, err)  \
               : QS_OK)

/* Refuses a NULL argument of a public function, by name. Expects `err` in scope. */
#define QS_REQUIRE(pointer)                                                                        \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return qs_fail(err, QS_ERR_ARGUMENT, "%s: %s is NULL; it must be a valid pointer",     \
                           __func__, #pointer);                                                    \
    } while (0)

#endif
