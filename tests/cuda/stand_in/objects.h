/* The driver objects that a caller can create and must free. A handle is a number that is never
 * used twice, so the use of a stale handle is always detected. */
#ifndef STAND_IN_OBJECTS_H
#define STAND_IN_OBJECTS_H

#include "cuda/stand_in/entry.h"

typedef enum object_kind { MEMORY, STREAM, EVENT, GRAPH, EXECUTABLE, MODULE } object_kind;

/* Handles are multiples of this, which leaves room for a module's functions. */
enum { HANDLE_STEP = 64 };

/* The first member of each kind's struct. */
typedef struct object {
    struct object *next;
    uintptr_t id;
    object_kind kind;
    int gpu;
    bool lasting; /* it need not be freed, and is not counted */
} object;

extern object *objects;

/* Returns an object on the current GPU, which is zeroed apart from its `object` member. */
void *object_new(object_kind kind, size_t size);
void object_make_lasting(object *self);
void object_free(object *self);

/* NULL if it is not alive. */
void *object_with_id(object_kind kind, uintptr_t id);

/* Both functions record a violation and return NULL for a handle that is not alive. The second also
 * does so for an object of another GPU. */
void *object_of_any_gpu(object_kind kind, const void *handle);
void *object_of(object_kind kind, const void *handle);

/* Declares `name`, or returns from the function. */
#define FIND(type, name, lookup)                                                                   \
    struct type *const name = lookup;                                                              \
    if (!(name))                                                                                   \
    return CUDA_ERROR_INVALID_HANDLE

static inline void *as_pointer(uintptr_t number) {
    return (void *)number; /* NOLINT(performance-no-int-to-ptr): the driver's API mixes the two */
}

#endif
