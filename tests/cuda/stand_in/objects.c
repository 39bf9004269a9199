#include "cuda/stand_in/objects.h"

#include <string.h>

object *objects;

static const char *const kind_names[] = {
    [MEMORY] = "allocation",           [STREAM] = "stream", [EVENT] = "event", [GRAPH] = "graph",
    [EXECUTABLE] = "executable graph", [MODULE] = "module"};

void *object_new(object_kind kind, size_t size) {
    static uintptr_t last_id;
    last_id += HANDLE_STEP;
    object *self = memset(resize(NULL, size), 0, size);
    *self = (object){.next = objects, .id = last_id, .kind = kind, .gpu = current_gpu()};
    objects = self;
    machine.counts.objects++;
    return self;
}

void object_make_lasting(object *self) {
    self->lasting = true;
    machine.counts.objects--;
}

void object_free(object *self) {
    object **link = &objects;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    machine.counts.objects -= !self->lasting;
    free(self);
}

void *object_with_id(object_kind kind, uintptr_t id) {
    object *found = objects;
    while (found && (found->id != id || found->kind != kind))
        found = found->next;
    return found;
}

void *object_of_any_gpu(object_kind kind, const void *handle) {
    object *found = object_with_id(kind, (uintptr_t)handle);
    REQUIRE(found, NULL, "there is no such %s", kind_names[kind]);
    return found;
}

void *object_of(object_kind kind, const void *handle) {
    object *found = object_of_any_gpu(kind, handle);
    REQUIRE(!found || found->gpu == current_gpu(), NULL,
            "the %s is of another GPU: %d, under the context of %d", kind_names[kind], found->gpu,
            current_gpu());
    return found;
}
