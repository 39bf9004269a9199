#include "split/work_queue.h"

#include <math.h>

/* Each claim has a fixed cost, so a claim that takes less than this is not halved. */
static const double SHORT_CLAIM_SECONDS = 4e-4;

/* A rate from earlier calls has the weight of a measurement of this length in the present call. */
static const double TRUSTED_SECONDS = 2e-3;

void qs_work_queue_start(qs_work_queue *work_queue, size_t rows) {
    work_queue->free[0] = (qs_range){0, rows};
    work_queue->n_free = rows > 0;
    work_queue->unclaimed = rows;
    atomic_store_explicit(&work_queue->done, 0, memory_order_relaxed);
    atomic_store_explicit(&work_queue->stopped, false, memory_order_relaxed);
}

/* Takes up to `rows` rows from the last free range, so rows that were handed back go out first. */
static qs_range cut(qs_work_queue *work_queue, size_t rows) {
    if (!work_queue->n_free)
        return (qs_range){0};
    qs_range *last = &work_queue->free[work_queue->n_free - 1];
    const qs_range claim = {last->first, qs_min(rows, last->rows)};
    *last = (qs_range){last->first + claim.rows, last->rows - claim.rows};
    work_queue->n_free -= !last->rows;
    work_queue->unclaimed -= claim.rows;
    return claim;
}

static void put_back(qs_work_queue *work_queue, qs_range range) {
    if (range.rows)
        work_queue->free[work_queue->n_free++] = range;
    work_queue->unclaimed += range.rows;
}

void qs_work_queue_assign(qs_work_queue *work_queue, qs_consumer *const *consumers, size_t count,
                          double now) {
    work_queue->n_consumers = count;
    for (size_t i = 0; i < count; i++) {
        qs_consumer *consumer = work_queue->consumers[i] = consumers[i];
        consumer->active = true;
        consumer->first_claim = cut(work_queue, consumer->assigned);
        consumer->claimed = consumer->first_claim.rows;
        consumer->done = 0;
        consumer->started = consumer->last_update = now;
        consumer->trusted_seconds = consumer->measured ? TRUSTED_SECONDS : 0;
        consumer->trusted_rows = consumer->trusted_seconds * consumer->rate;
    }
}

void qs_work_queue_ready(qs_work_queue *work_queue, qs_consumer *consumer, double now) {
    (void)pthread_mutex_lock(&work_queue->lock);
    consumer->started = consumer->last_update = now;
    (void)pthread_mutex_unlock(&work_queue->lock);
}

/* The rows that a consumer has claimed and, going by its rate, has not computed yet. */
static double backlog(const qs_consumer *consumer, double now) {
    return fmax(0, (double)(consumer->claimed - consumer->done) -
                       consumer->rate * (now - consumer->last_update));
}

/* Sizes a consumer's next claim. All consumers would finish together if this one took
 *
 *     due = (unclaimed rows + all backlogs) * its rate / the sum of the rates - its backlog.
 *
 * It gets half of that, so that the other half can still go where later measurements say. Claims
 * therefore shrink geometrically, and there are few of them however large the batch. A consumer
 * whose rate is still a guess at most doubles what it has claimed. The fastest consumer always gets
 * rows, so none are left over. */
static size_t size_claim(const qs_work_queue *work_queue, const qs_consumer *consumer, double now) {
    double rows_left = (double)work_queue->unclaimed, total_rate = 0, best_rival = 0;
    for (size_t i = 0; i < work_queue->n_consumers; i++) {
        const qs_consumer *other = work_queue->consumers[i];
        if (!other->active)
            continue;
        rows_left += backlog(other, now);
        total_rate += other->rate;
        best_rival = other == consumer ? best_rival : fmax(best_rival, other->rate);
    }
    if (best_rival == 0)
        return work_queue->unclaimed;

    const double short_claim = consumer->rate * SHORT_CLAIM_SECONDS;
    double due = rows_left * consumer->rate / total_rate - backlog(consumer, now);
    const bool worth_a_grain = 2 * due >= (double)consumer->grain;
    if (!worth_a_grain && consumer->rate < best_rival)
        return 0;
    if (due > short_claim)
        due /= 2;
    if (!consumer->measured)
        due = fmin(due, (double)consumer->claimed);
    if (consumer->rate >= best_rival)
        due = fmax(due, short_claim / 4);
    return qs_max(1, (size_t)fmin(due, (double)work_queue->unclaimed) / consumer->grain) *
           consumer->grain;
}

qs_range qs_work_queue_claim(qs_work_queue *work_queue, qs_consumer *consumer, double now) {
    (void)pthread_mutex_lock(&work_queue->lock);
    qs_range claim = consumer->first_claim;
    consumer->first_claim.rows = 0;
    if (!claim.rows && work_queue->unclaimed) {
        if (consumer->claimed == consumer->done)
            consumer->last_update = now;
        claim = cut(work_queue, size_claim(work_queue, consumer, now));
        consumer->claimed += claim.rows;
    }
    (void)pthread_mutex_unlock(&work_queue->lock);
    return claim;
}

void qs_work_queue_complete(qs_work_queue *work_queue, qs_consumer *consumer, size_t rows,
                            double now) {
    (void)pthread_mutex_lock(&work_queue->lock);
    work_queue->done += rows;
    consumer->done += rows;
    consumer->last_update = now;
    if (now > consumer->started) {
        consumer->rate = (consumer->trusted_rows + (double)consumer->done) /
                         (consumer->trusted_seconds + now - consumer->started);
        consumer->measured = true;
    }
    (void)pthread_mutex_unlock(&work_queue->lock);
}

void qs_work_queue_leave(qs_work_queue *work_queue, qs_consumer *consumer, const qs_range *undone,
                         size_t count) {
    (void)pthread_mutex_lock(&work_queue->lock);
    consumer->active = false;
    put_back(work_queue, consumer->first_claim);
    while (count--)
        put_back(work_queue, undone[count]);
    (void)pthread_mutex_unlock(&work_queue->lock);
}
