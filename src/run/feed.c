#include "run/feed.h"

#include <math.h>

/* A claim has a cost of its own, so one shorter than this is not halved. */
static const double SHORT_CLAIM_SECONDS = 4e-4;

/* A rate from earlier calls counts for as much as this long a measurement. */
static const double TRUSTED_SECONDS = 2e-3;

void qs_feed_start(qs_feed *feed, size_t rows) {
    feed->free[0] = (qs_range){0, rows};
    feed->n_free = rows > 0;
    feed->unclaimed = rows;
    atomic_store_explicit(&feed->done, 0, memory_order_relaxed);
    atomic_store_explicit(&feed->stopped, false, memory_order_relaxed);
}

/* Rows that came back go out first. */
static qs_range cut(qs_feed *feed, size_t rows) {
    if (!feed->n_free)
        return (qs_range){0};
    qs_range *last = &feed->free[feed->n_free - 1];
    const qs_range claim = {last->first, qs_min(rows, last->rows)};
    *last = (qs_range){last->first + claim.rows, last->rows - claim.rows};
    feed->n_free -= !last->rows;
    feed->unclaimed -= claim.rows;
    return claim;
}

static void put_back(qs_feed *feed, qs_range range) {
    if (range.rows)
        feed->free[feed->n_free++] = range;
    feed->unclaimed += range.rows;
}

void qs_feed_deal(qs_feed *feed, qs_taker *const *takers, size_t count, double now) {
    feed->n_takers = count;
    for (size_t i = 0; i < count; i++) {
        qs_taker *taker = feed->takers[i] = takers[i];
        taker->active = true;
        taker->first_claim = cut(feed, taker->dealt);
        taker->claimed = taker->first_claim.rows;
        taker->done = 0;
        taker->started = taker->last_heard = now;
        taker->trusted_seconds = taker->measured ? TRUSTED_SECONDS : 0;
        taker->trusted_rows = taker->trusted_seconds * taker->rate;
    }
}

void qs_feed_arrive(qs_feed *feed, qs_taker *taker, double now) {
    (void)pthread_mutex_lock(&feed->lock);
    taker->started = taker->last_heard = now;
    (void)pthread_mutex_unlock(&feed->lock);
}

/* The rows that a taker has claimed and has probably not computed yet. */
static double backlog(const qs_taker *taker, double now) {
    return fmax(0,
                (double)(taker->claimed - taker->done) - taker->rate * (now - taker->last_heard));
}

/* Half of what would let all takers finish together; the other half can still go where later
 * measurements say. So claims shrink, and there are few of them however large the batch. */
static size_t size_claim(const qs_feed *feed, const qs_taker *taker, double now) {
    double rows_left = (double)feed->unclaimed, total_rate = 0, best_rival = 0;
    for (size_t i = 0; i < feed->n_takers; i++) {
        const qs_taker *other = feed->takers[i];
        if (!other->active)
            continue;
        rows_left += backlog(other, now);
        total_rate += other->rate;
        best_rival = other == taker ? best_rival : fmax(best_rival, other->rate);
    }
    if (best_rival == 0)
        return feed->unclaimed;

    const double short_claim = taker->rate * SHORT_CLAIM_SECONDS;
    double due = rows_left * taker->rate / total_rate - backlog(taker, now);
    const bool worth_a_grain = 2 * due >= (double)taker->grain;
    if (!worth_a_grain && taker->rate < best_rival)
        return 0;
    if (due > short_claim)
        due /= 2;
    if (!taker->measured)
        due = fmin(due, (double)taker->claimed);
    if (taker->rate >= best_rival)
        due = fmax(due, short_claim / 4);
    return qs_max(1, (size_t)fmin(due, (double)feed->unclaimed) / taker->grain) * taker->grain;
}

qs_range qs_feed_claim(qs_feed *feed, qs_taker *taker, double now) {
    (void)pthread_mutex_lock(&feed->lock);
    qs_range claim = taker->first_claim;
    taker->first_claim.rows = 0;
    if (!claim.rows && feed->unclaimed) {
        if (taker->claimed == taker->done)
            taker->last_heard = now;
        claim = cut(feed, size_claim(feed, taker, now));
        taker->claimed += claim.rows;
    }
    (void)pthread_mutex_unlock(&feed->lock);
    return claim;
}

void qs_feed_complete(qs_feed *feed, qs_taker *taker, size_t rows, double now) {
    (void)pthread_mutex_lock(&feed->lock);
    feed->done += rows;
    taker->done += rows;
    taker->last_heard = now;
    if (now > taker->started) {
        taker->rate = (taker->trusted_rows + (double)taker->done) /
                      (taker->trusted_seconds + now - taker->started);
        taker->measured = true;
    }
    (void)pthread_mutex_unlock(&feed->lock);
}

void qs_feed_leave(qs_feed *feed, qs_taker *taker, const qs_range *undone, size_t count) {
    (void)pthread_mutex_lock(&feed->lock);
    taker->active = false;
    put_back(feed, taker->first_claim);
    while (count--)
        put_back(feed, undone[count]);
    (void)pthread_mutex_unlock(&feed->lock);
}

void qs_apportion(size_t rows, const double *weights, size_t count, size_t *out) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    const double scale = (double)rows / total;
    size_t given = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = qs_max((size_t)(weights[i] * scale), rows >= count);
        given += out[i];
    }
    /* Settle the difference row by row, each time with whoever is furthest from their due. */
    while (count && given != rows) {
        const bool adding = given < rows;
        size_t best = 0;
        double best_claim = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            const double lack = weights[i] * scale - (double)out[i], claim = adding ? lack : -lack;
            if (claim > best_claim && (adding || out[i] > 1)) {
                best = i;
                best_claim = claim;
            }
        }
        out[best] = adding ? out[best] + 1 : out[best] - 1;
        given = adding ? given + 1 : given - 1;
    }
}
