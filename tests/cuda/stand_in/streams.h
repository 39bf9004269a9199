/* Streams and events, and the graphs that they are captured into. */
#ifndef STAND_IN_STREAMS_H
#define STAND_IN_STREAMS_H

#include "cuda/stand_in/work.h"

/* A GRAPH or an EXECUTABLE. */
typedef struct graph {
    object head;
    task_list tasks;
    task_number end; /* the one in `tasks` that follows all work */
    struct stream *origin;
    bool spoilt;
    task_number last_launch; /* in the queued work */
} graph;

typedef struct stream {
    object head;
    task_number last; /* in the queued work */
    graph *capture;
    task_number last_captured;
    unsigned busy_epoch; /* one more than the epoch in which it last had work */
} stream;

typedef struct event {
    object head;
    bool timed, queried;
    task_number mark;  /* 0 until it is recorded */
    uintptr_t capture; /* the id of the graph that `mark` is in, or 0 */
    double seconds;
} event;

/* As object_of, and knows the default stream. */
stream *stream_of(CUstream handle);

/* Queues or captures the task, behind the stream's last one and item.after[1]. */
/* Adds a task to a graph that is built by hand, after its one dependency if it has any. */
CUresult graph_add(CUgraphNode *made, CUgraph handle, const CUgraphNode *after, size_t count,
                   task item);

CUresult stream_add(stream *self, task item);

void stream_note_busy(stream *self);

#endif
