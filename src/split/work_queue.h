/* The common queue of rows, from which each device claims as many as its speed warrants.
 *
 * Times are given, not read, so all of this can be tested without devices. Any thread may call any
 * function but qs_work_queue_start and qs_work_queue_assign. */
#ifndef QS_SPLIT_WORK_QUEUE_H
#define QS_SPLIT_WORK_QUEUE_H

#include "split/choose.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct qs_range {
    size_t first, rows;
} qs_range;

/* What the feed knows of one device. Its owner sets the first four before a deal. */
typedef struct qs_consumer {
    double rate;     /* in rows per second */
    bool measured;   /* if not, the rate is a guess */
    size_t grain;    /* fewer rows than this take as long */
    size_t assigned; /* the size of its first claim, which is kept for it */

    bool active;
    qs_range first_claim;
    size_t claimed, done;
    double started, last_heard, trusted_rows, trusted_seconds;
} qs_consumer;

typedef struct qs_work_queue {
    pthread_mutex_t lock;
    qs_consumer *consumers[QS_MAX_CHOSEN];
    size_t n_consumers;
    qs_range
        free[1 + QS_MAX_CHOSEN * QS_MAX_PIPELINE_SLOTS]; /* one for each claim that may come back */
    size_t n_free, unclaimed;
    atomic_size_t done;
    atomic_bool stopped; /* no more chunks are to start */
} qs_work_queue;

/* The feed was zeroed once, and no taker is at work. */
void qs_work_queue_start(qs_work_queue *work_queue, size_t rows);

/* Begins a round with these takers, whose first claims are consecutive and in their order. After
 * rows have come back, a first claim may be smaller than was asked. */
void qs_work_queue_assign(qs_work_queue *work_queue, qs_consumer *const *consumers, size_t count,
                          double now);

/* Says that a taker is ready to work, which is when the timing of its rate starts. */
void qs_work_queue_arrive(qs_work_queue *work_queue, qs_consumer *consumer, double now);

/* The taker's next rows. There are none if the others would finish them sooner. */
qs_range qs_work_queue_claim(qs_work_queue *work_queue, qs_consumer *consumer, double now);

void qs_work_queue_complete(qs_work_queue *work_queue, qs_consumer *consumer, size_t rows,
                            double now);

/* Ends a taker's round. It hands back what is undone of its claims: at most QS_MAX_PIPELINE_SLOTS
 * ranges, and only once between starts. */
void qs_work_queue_leave(qs_work_queue *work_queue, qs_consumer *consumer, const qs_range *undone,
                         size_t count);

/* Divides rows in proportion to weights. With rows enough, each gets at least one. */
void qs_apportion(size_t rows, const double *weights, size_t count, size_t *out);

#endif
