#include "split/shares.h"

#include <math.h>

/* A shorter round is dealt at once: claims would cost more than they could even out. */
static const double LONG_ROUND_SECONDS = 1.5e-3;

/* Shares that would move by less than this stay, so that a card sees the same chunk again and can
 * replay it. */
static const double STEADINESS = 0.05;

/* What part of its share a device is dealt in a long round, if its rate is known or a guess. */
enum { MEASURED_DIVISOR = 2, GUESSED_DIVISOR = 8 };

qs_estimate qs_member_estimate(const qs_exec_context *exec, const qs_worker_set *team,
                               const qs_worker *worker, const qs_slice *whole) {
    qs_slice own = *whole;
    own.threads = qs_exec_threads(exec, team, worker);
    return worker->device->backend->estimate(worker->device, &own);
}

static void steady(const qs_worker_set *team, size_t memory, size_t rows, size_t *shares) {
    size_t last_rows = 0;
    bool close = true;
    for (size_t i = 0; i < team->count; i++) {
        const size_t last = team->workers[i]->paces[memory].rows;
        last_rows += last;
        close &= fabs((double)shares[i] - (double)last) <= STEADINESS * (double)last;
    }
    for (size_t i = 0; i < team->count; i++) {
        qs_pace *pace = &team->workers[i]->paces[memory];
        shares[i] = pace->rows = close && last_rows == rows ? pace->rows : shares[i];
    }
}

void qs_shares_assign(qs_exec_context *exec, const qs_worker_set *team, size_t memory,
                      const qs_slice *whole, size_t rows, bool at_once) {
    if (team->count == 1) {
        team->workers[0]->consumer = (qs_consumer){.rate = 1, .grain = 1, .assigned = rows};
        return;
    }
    const bool fixed = exec->settings->choice.kind == QS_CHOSE_SHARES;
    double weights[QS_MAX_CHOSEN] = {0}, total_rate = 0;
    for (size_t i = 0; i < team->count; i++) {
        qs_worker *worker = team->workers[i];
        const qs_estimate best = qs_member_estimate(exec, team, worker, whole);
        const double rate = worker->paces[memory].rate;
        worker->consumer = (qs_consumer){.rate = rate > 0 ? rate : 0.5 / best.per_row,
                                         .measured = rate > 0,
                                         .grain = best.grain};
        weights[i] = fixed ? worker->share : worker->consumer.rate;
        total_rate += worker->consumer.rate;
    }
    size_t shares[QS_MAX_CHOSEN];
    qs_apportion(rows, weights, team->count, shares);
    if (!fixed)
        steady(team, memory, rows, shares);

    at_once |= fixed || (double)rows < LONG_ROUND_SECONDS * total_rate;
    for (size_t i = 0; i < team->count; i++) {
        qs_consumer *consumer = &team->workers[i]->consumer;
        const size_t some = shares[i] / (consumer->measured ? MEASURED_DIVISOR : GUESSED_DIVISOR);
        consumer->assigned =
            at_once ? shares[i] : qs_min(shares[i], qs_round_up(some + 1, consumer->grain));
    }
}

void qs_shares_learn(qs_worker *worker, size_t memory, double rate) {
    double *known = &worker->paces[memory].rate;
    if (rate > 0 && isfinite(rate))
        *known = *known > 0 ? (*known + rate) / 2 : rate;
}
