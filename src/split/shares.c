#include "split/shares.h"

#include "split/host_threads.h"

#include <math.h>

/* The rows of a shorter round are all assigned at once, because later claims would cost more time
 * than they could save by evening out the load. */
static const double LONG_ROUND_SECONDS = 1.5e-3;

/* Shares stay as they were unless one would change by more than this fraction. A GPU then sees a
 * chunk of the same size again, and can replay its recorded commands. */
static const double STEADY_FRACTION = 0.05;

/* In a long round, a worker's first claim is its share divided by one of these, according to
 * whether its rate was measured or is a guess. */
enum { MEASURED_DIVISOR = 2, GUESSED_DIVISOR = 8 };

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
    /* Correct the total row by row, each time in the part that is furthest from its exact share. */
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

/* Replaces the shares with those of the last such call, if it had as many rows and every share is
 * close. Then it records the shares for the next call. */
static void keep_steady(const qs_worker_set *set, size_t profile, size_t rows, size_t *shares) {
    size_t last_rows = 0;
    bool close = true;
    for (size_t i = 0; i < set->count; i++) {
        const size_t last = set->workers[i]->speeds[profile].rows;
        last_rows += last;
        close &= fabs((double)shares[i] - (double)last) <= STEADY_FRACTION * (double)last;
    }
    for (size_t i = 0; i < set->count; i++) {
        qs_speed *speed = &set->workers[i]->speeds[profile];
        shares[i] = speed->rows = close && last_rows == rows ? speed->rows : shares[i];
    }
}

void qs_shares_assign(qs_exec_context *exec, const qs_worker_set *set, size_t profile,
                      const qs_slice *whole, size_t rows, bool at_once) {
    if (set->count == 1) {
        set->workers[0]->consumer = (qs_consumer){.rate = 1, .grain = 1, .assigned = rows};
        return;
    }
    const bool fixed = exec->settings->choice.kind == QS_CHOSE_SHARES;
    double weights[QS_MAX_CHOSEN] = {0}, total_rate = 0;
    for (size_t i = 0; i < set->count; i++) {
        qs_worker *worker = set->workers[i];
        const qs_estimate best = qs_worker_estimate(exec, set, worker, whole);
        const double rate = worker->speeds[profile].rate;
        worker->consumer = (qs_consumer){.rate = rate > 0 ? rate : 0.5 / best.per_row,
                                         .measured = rate > 0,
                                         .grain = best.grain};
        weights[i] = fixed ? worker->share : worker->consumer.rate;
        total_rate += worker->consumer.rate;
    }
    size_t shares[QS_MAX_CHOSEN];
    qs_apportion(rows, weights, set->count, shares);
    if (!fixed)
        keep_steady(set, profile, rows, shares);

    at_once |= fixed || (double)rows < LONG_ROUND_SECONDS * total_rate;
    for (size_t i = 0; i < set->count; i++) {
        qs_consumer *consumer = &set->workers[i]->consumer;
        const size_t some = shares[i] / (consumer->measured ? MEASURED_DIVISOR : GUESSED_DIVISOR);
        consumer->assigned =
            at_once ? shares[i] : qs_min(shares[i], qs_round_up(some + 1, consumer->grain));
    }
}

void qs_shares_learn(qs_worker *worker, size_t profile, double rate) {
    double *known = &worker->speeds[profile].rate;
    if (rate > 0 && isfinite(rate))
        *known = *known > 0 ? (*known + rate) / 2 : rate;
}
