#include "split/trial.h"

#include <math.h>

/* While a candidate is on trial, its first call is ignored, and up to this much of a later call is
 * put down to warming up. */
static const double WARM_UP_SECONDS = 0.05;

/* The weight of a slow call grows by 1 for each LASTING_SECONDS that the call took, up to 0.5. */
static const double LASTING_SECONDS = 0.02;

/* A candidate that lost is tried again so often that its trials cost the fraction RETRIAL_COST of
 * the time. So a close rival, which may just have been unlucky, is tried again soon. Each call of a
 * trial counts as losing at least the fraction LEAST_LOSS. */
static const double RETRIAL_COST = 0.01, LEAST_LOSS = 0.1;

double qs_trial_best_case(const qs_trial *trial, double least) {
    if (trial->samples >= QS_TRIAL_CALLS)
        return trial->slowness * least;
    return trial->samples < 2 ? least : fmax(least, trial->slowness * least - WARM_UP_SECONDS);
}

/* Moves the `known` slowness towards that of a call which took `seconds`. A few short calls that
 * were held up must not cost a candidate its place, so a slow call has little weight unless it
 * lasted long. */
static double moving_average(double known, double slowness, double seconds) {
    const double weight = slowness < known ? 0.25 : fmin(0.5, 0.02 + seconds / LASTING_SECONDS);
    return known + weight * (fmin(slowness, 1.5 * known) - known);
}

void qs_trials_record(qs_trial trials[QS_CANDIDATES], qs_candidate candidate, double least,
                      double seconds) {
    qs_trial *own = &trials[candidate];
    const double slowness = seconds / least;
    if (own->samples < QS_TRIAL_CALLS)
        own->slowness = own->samples++ ? fmin(own->slowness, slowness) : slowness;
    else
        own->slowness = moving_average(own->slowness, slowness, seconds);
    own->seconds = own->slowness * least;
    own->passed_over = 0;

    for (qs_trial *rival = trials; own->samples == QS_TRIAL_CALLS && rival < trials + QS_CANDIDATES;
         rival++) {
        const double loss =
            QS_TRIAL_CALLS * fmax(rival->seconds - own->seconds, LEAST_LOSS * own->seconds);
        rival->passed_over += rival == own ? 0 : seconds;
        if (RETRIAL_COST * rival->passed_over > loss)
            *rival = (qs_trial){0};
    }
}
