/* The work that is queued on all GPUs, as tasks that each wait for up to two earlier ones. */
#ifndef STAND_IN_WORK_H
#define STAND_IN_WORK_H

#include "cuda/stand_in/objects.h"
#include "cuda/stand_in/pocl.h"

/* Tasks are numbered from 1 in the order that they are added to a list. 0 stands for none. */
typedef uint64_t task_number;

typedef enum task_kind { MARK, COPY, KERNEL, CALLBACK } task_kind;

typedef struct task {
    task_kind kind;
    int gpu;
    task_number number, after[2];
    uintptr_t memory[N_BUFFERS]; /* the ids of the allocations that it uses, or 0 */
    union {
        uintptr_t event; /* the id of one that takes the time of this mark, or 0 */
        struct {
            void *to;
            const void *from;
            size_t bytes;
            bool with_host;
        } copy;
        launch kernel;
        struct {
            CUhostFn function;
            void *data;
        } callback;
    };
    enum { INTERNAL, RECORDS, AWAITS } external; /* what a graph's mark does to its event */
    bool done;
    struct task *waiter;
} task;

typedef struct task_list {
    task *items;
    size_t count, capacity;
    task_number last;
} task_list;

task_number task_list_add(task_list *list, task item);

task_number work_add(task item);
bool work_is_done(task_number number);

/* These functions run only the tasks that they have to, and fail if one of those was lost when its
 * GPU failed. */
CUresult work_finish(task_number number);
CUresult work_finish_gpu(int gpu_number);

/* Runs the tasks that use an allocation, and returns whether a working GPU had any. */
bool work_finish_using(uintptr_t memory);

/* As stand_in_counts.queued. */
size_t work_count(void);

#endif
