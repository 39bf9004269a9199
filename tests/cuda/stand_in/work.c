#include "cuda/stand_in/work.h"

#include "cuda/stand_in/streams.h"

#include <string.h>

static task_list queued;

task_number task_list_add(task_list *list, task item) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->items = resize(list->items, list->capacity * sizeof *list->items);
    }
    item.number = ++list->last;
    list->items[list->count++] = item;
    return item.number;
}

task_number work_add(task item) {
    machine.counts.gpus[item.gpu].host_copies += item.kind == COPY && item.copy.with_host;
    return task_list_add(&queued, item);
}

static int compare(const void *number, const void *item) {
    const task_number a = *(const task_number *)number, b = ((const task *)item)->number;
    return (a > b) - (a < b);
}

/* NULL if it is done. */
static task *pending(task_number number) {
    task *found =
        queued.count ? bsearch(&number, queued.items, queued.count, sizeof *found, compare) : NULL;
    return found && !found->done ? found : NULL;
}

bool work_is_done(task_number number) {
    return !pending(number);
}

/* The newer of the tasks that this one still waits for. */
static task *obstacle(const task *t) {
    task *a = pending(t->after[0]), *b = pending(t->after[1]);
    return !a || (b && b->number > a->number) ? b : a;
}

/* On a GPU two such kernels could overlap, which running one at a time would not show. */
static bool overtakes_in_scratch(const task *t) {
    const unsigned char *scratch = t->kernel.buffers[SCRATCH].data;
    for (const task *older = queued.items; scratch && older < t; older++)
        if (!older->done && older->kind == KERNEL && older->kernel.buffers[SCRATCH].data == scratch)
            return true;
    return false;
}

static void run_kernel(const task *t) {
    if (overtakes_in_scratch(t))
        record_violation("two kernels use one scratch, and neither waits for the other");
    gpu *on = &machine.gpus[t->gpu];
    const double rows = (double)t->kernel.rows;
    if (!machine.skips_kernels)
        pocl_run(&t->kernel);
    machine.counts.gpus[t->gpu].rows += t->kernel.rows;
    on->clock += 2e-6 + rows * (1e-6 + on->seconds_per_row);
    caller.delay += rows * on->seconds_per_row;
}

static void run(const task *t) {
    if (t->kind == COPY) {
        memmove(t->copy.to, t->copy.from, t->copy.bytes);
    } else if (t->kind == KERNEL) {
        run_kernel(t);
    } else if (t->kind == CALLBACK) {
        const char *function = caller.function;
        caller.in_callback = true;
        t->callback.function(t->callback.data);
        caller.in_callback = false;
        caller.function = function;
    } else {
        event *marked = object_with_id(EVENT, t->event);
        if (marked && marked->mark == t->number)
            marked->seconds = machine.gpus[t->gpu].clock;
    }
}

static CUresult run_with_obstacles(task *t) {
    CUresult result = CUDA_SUCCESS;
    while (t) {
        task *first = obstacle(t);
        if (first) {
            first->waiter = t;
            t = first;
            continue;
        }
        if (machine.gpus[t->gpu].dead)
            result = CUDA_ERROR_ILLEGAL_ADDRESS;
        else
            run(t);
        t->done = true;
        t = t->waiter;
    }
    return result;
}

/* Completes the marks that wait for nothing, and drops the tasks that are done. */
static void tidy(void) {
    for (size_t i = 0; i < queued.count; i++) {
        task *t = &queued.items[i];
        if (t->kind == MARK && !t->done && !machine.gpus[t->gpu].dead && !obstacle(t))
            (void)run_with_obstacles(t);
    }
    size_t kept = 0;
    for (size_t i = 0; i < queued.count; i++)
        if (!queued.items[i].done)
            queued.items[kept++] = queued.items[i];
    queued.count = kept;
}

CUresult work_finish(task_number number) {
    const CUresult result = run_with_obstacles(pending(number));
    tidy();
    return result;
}

CUresult work_finish_gpu(int gpu_number) {
    CUresult result = CUDA_SUCCESS;
    for (size_t i = queued.count; i-- > 0;) {
        task *t = &queued.items[i];
        if (t->gpu == gpu_number && !t->done && run_with_obstacles(t) != CUDA_SUCCESS)
            result = CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    tidy();
    return result;
}

bool work_finish_using(uintptr_t memory) {
    bool any = false;
    for (size_t i = 0; i < queued.count; i++) {
        task *t = &queued.items[i];
        for (unsigned k = 0; k < N_BUFFERS; k++) {
            if (t->memory[k] == memory && !t->done && !machine.gpus[t->gpu].dead) {
                (void)run_with_obstacles(t);
                any = true;
            }
        }
    }
    tidy();
    return any;
}

size_t work_count(void) {
    size_t count = 0;
    for (size_t i = 0; i < queued.count; i++)
        count += queued.items[i].kind != MARK && !machine.gpus[queued.items[i].gpu].dead;
    return count;
}
