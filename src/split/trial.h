/* What "auto" knows about the speed of each candidate set of workers, for one call profile.
 *
 * The backends' estimates give the least time that a candidate could take on a call. A candidate's
 * slowness is its measured time divided by that least time, so it carries over to calls with
 * somewhat more or fewer rows. Times are passed in: nothing here reads a clock. */
#ifndef QS_SPLIT_TRIAL_H
#define QS_SPLIT_TRIAL_H

/* The worker sets among which "auto" picks. */
typedef enum qs_candidate {
    QS_THE_CPU,
    QS_ONE_GPU,
    QS_ALL_GPUS,
    QS_EVERYTHING,
    QS_CANDIDATES
} qs_candidate;

/* The first calls on a set of devices are slow, because they open devices, allocate and wake
 * threads. So a candidate is on trial for this many calls, and is rated by the best of them. */
enum { QS_TRIAL_CALLS = 4 };

/* All zero is a candidate that has not been tried. */
typedef struct qs_trial {
    unsigned samples; /* the calls measured, up to QS_TRIAL_CALLS */
    double slowness;
    double seconds;     /* the time that the slowness predicts for the candidate's last call */
    double passed_over; /* the seconds of calls that other candidates have run since then */
} qs_trial;

/* Predicts the time of a call whose least time is `least`. For a candidate on trial, this is the
 * best time that it might still show. */
double qs_trial_best_case(const qs_trial *trial, double least);

/* Records that `candidate` took `seconds` for a call whose least time was `least`. Other candidates
 * that have been passed over for long enough go on trial again. */
void qs_trials_record(qs_trial trials[QS_CANDIDATES], qs_candidate candidate, double least,
                      double seconds);

#endif
