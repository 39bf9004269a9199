#include "cuda/graph_cache.h"

#include "cuda/context.h"

#include <string.h>

/* The graph may still be running, in which case the driver frees it once it has ended. */
static void evict(const qs_gpu_queue *queue, qs_cuda_graph *graph) {
    if (graph->exec)
        (void)QS_CUDA_CALL_IN(queue->context, NULL, cuGraphExecDestroy, graph->exec);
    *graph = (qs_cuda_graph){0};
}

void qs_cuda_clear_graphs(qs_gpu_queue *queue) {
    for (size_t i = 0; i < QS_CUDA_GRAPHS; i++)
        evict(queue, &queue->graphs[i]);
}

qs_status qs_cuda_record_copy(qs_gpu_queue *queue, CUDA_MEMCPY3D copy, qs_error *err) {
    CUgraphNode before = queue->last_node;
    copy.Height = copy.Depth = 1;
    return QS_CUDA_CALL(err, cuGraphAddMemcpyNode, &queue->last_node, queue->recording,
                        before ? &before : NULL, before != NULL, &copy,
                        qs_cuda_handle(queue->context));
}

qs_status qs_cuda_record_kernel(qs_gpu_queue *queue, const CUDA_KERNEL_NODE_PARAMS *kernel,
                                qs_error *err) {
    CUgraphNode before = queue->last_node;
    return QS_CUDA_CALL(err, cuGraphAddKernelNode, &queue->last_node, queue->recording,
                        before ? &before : NULL, before != NULL, kernel);
}

/* Makes a graph of the commands. The queue's context must be current. The graph is built node by
 * node and not by stream capture: during a capture, in any mode, another thread that waits for the
 * whole GPU would fail and would also invalidate the capture. */
static qs_status record(qs_gpu_queue *queue, const qs_gpu_commands *commands, CUgraphExec *out,
                        qs_error *err) {
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    QS_TRY(QS_CUDA_CALL(err, cuGraphCreate, &graph, 0));
    queue->recording = graph;
    queue->last_node = NULL;
    qs_status status = commands->issue(commands->context, queue, err);
    queue->recording = NULL;
    if (status == QS_OK)
        status = QS_CUDA_CALL(err, cuGraphInstantiateWithFlags, &exec, graph, 0);
    (void)qs_cuda.cuGraphDestroy(graph);
    if (status == QS_OK)
        *out = exec;
    return status;
}

/* Returns the entry for these commands if there is one, and otherwise the least recently used. */
static qs_cuda_graph *find(qs_gpu_queue *queue, const qs_gpu_commands *commands, bool *seen) {
    qs_cuda_graph *oldest = queue->graphs;
    for (qs_cuda_graph *graph = queue->graphs; graph < queue->graphs + QS_CUDA_GRAPHS; graph++) {
        *seen = graph->commands.issue == commands->issue &&
                memcmp(graph->commands.key, commands->key, sizeof commands->key) == 0;
        if (*seen)
            return graph;
        oldest = graph->last_used < oldest->last_used ? graph : oldest;
    }
    return oldest;
}

qs_status qs_cuda_replay(qs_gpu_queue *owner, qs_gpu_queue *target, const qs_gpu_commands *commands,
                         qs_error *err) {
    bool seen = false;
    qs_cuda_graph *graph = find(owner, commands, &seen);
    if (!seen)
        evict(owner, graph);
    graph->commands = *commands;
    graph->last_used = ++owner->n_replays;
    /* Making a graph costs more than one launch of it saves, so a new sequence gets none yet. */
    if (!seen)
        return commands->issue(commands->context, target, err);

    QS_TRY(qs_cuda_enter(owner->context, err));
    qs_status status = graph->exec ? QS_OK : record(owner, commands, &graph->exec, err);
    if (status == QS_OK)
        status = QS_CUDA_CALL(err, cuGraphLaunch, graph->exec, target->stream);
    return qs_cuda_leave(status);
}
