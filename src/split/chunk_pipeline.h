/* The chunk pipeline: one worker's part in a round of a call on host memory.
 *
 * The worker claims ranges of rows from the work queue, cuts them into chunks of the size that its
 * executor asks for, and keeps one chunk in flight in each pipeline slot. If the device runs out of
 * memory, the worker goes on with smaller chunks. After any other failure it hands its unfinished
 * rows back to the work queue. */
#ifndef QS_SPLIT_CHUNK_PIPELINE_H
#define QS_SPLIT_CHUNK_PIPELINE_H

/* Runs a qs_worker whose fields for the round are set, and leaves the outcome in that worker. The
 * argument is untyped so that this can be the job of a qs_helper thread. */
void qs_chunk_pipeline_run(void *worker);

#endif
