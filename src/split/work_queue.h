/* The work queue: the rows of a call that no device has taken yet. Each device is a consumer, and
 * claims ranges of rows in proportion to its speed. This is guided self-scheduling, weighted by
 * measured rates.
 *
 * Times are passed in as `now`, in seconds, so the queue can be tested without devices. Any thread
 * may call any function, except that qs_work_queue_start and qs_work_queue_assign need all
 * consumers to be at rest. */
#ifndef QS_SPLIT_WORK_QUEUE_H
#define QS_SPLIT_WORK_QUEUE_H

#include "split/choose.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct qs_range {
    size_t first, rows;
} qs_range;

/* What the work queue knows of one device. The owner sets the first four fields before
 * qs_work_queue_assign. */
typedef struct qs_consumer {
    double rate;     /* in rows per second */
    bool measured;   /* if not, the rate is a guess */
    size_t grain;    /* a claim of fewer rows than this is no quicker */
    size_t assigned; /* the rows of its first claim, which no other consumer may take */

    bool active;
    qs_range first_claim;
    size_t claimed, done;
    double started, last_update;
    double trusted_rows, trusted_seconds; /* the rate of earlier calls, as a measurement */
} qs_consumer;

typedef struct qs_work_queue {
    pthread_mutex_t lock;
    qs_consumer *consumers[QS_MAX_CHOSEN];
    size_t n_consumers;
    /* A stack of the unclaimed ranges, with room for every claim that may be handed back. */
    qs_range free[1 + QS_MAX_CHOSEN * QS_MAX_PIPELINE_SLOTS];
    size_t n_free, unclaimed;
    atomic_size_t done;
    atomic_bool stopped; /* no more chunks are to start */
} qs_work_queue;

/* Fills the queue with the rows from 0 to rows - 1. Its lock must have been initialised. */
void qs_work_queue_start(qs_work_queue *work_queue, size_t rows);

/* Begins a round with these consumers, whose first claims are consecutive and in the consumers'
 * order. If rows have been handed back, a first claim may be smaller than `assigned`. */
void qs_work_queue_assign(qs_work_queue *work_queue, qs_consumer *const *consumers, size_t count,
                          double now);

/* Says that a consumer is ready to work. Its rate is timed from here, so that the time to open its
 * device does not count. */
void qs_work_queue_ready(qs_work_queue *work_queue, qs_consumer *consumer, double now);

/* Gives the consumer's next rows. The range is empty if no rows are left, or if the other consumers
 * would finish them sooner. */
qs_range qs_work_queue_claim(qs_work_queue *work_queue, qs_consumer *consumer, double now);

/* Says that a consumer has finished `rows` more of its claimed rows, and updates its rate. */
void qs_work_queue_complete(qs_work_queue *work_queue, qs_consumer *consumer, size_t rows,
                            double now);

/* Ends a consumer's round, and hands back the `count` ranges that it claimed and did not finish. A
 * consumer may hand back at most QS_MAX_PIPELINE_SLOTS ranges, and only once after each
 * qs_work_queue_start. */
void qs_work_queue_leave(qs_work_queue *work_queue, qs_consumer *consumer, const qs_range *undone,
                         size_t count);

#endif
