#include "split/auto.h"

#include "base/clock.h"
#include "split/host_threads.h"
#include "split/registry.h"

#include <math.h>

/* Starting to use GPUs has two costs. A process loads the drivers and creates their contexts once,
 * and then each execution context allocates its own memory. */
static const double PROCESS_OPENING_SECONDS = 0.5, CONTEXT_OPENING_SECONDS = 5e-3;

static const double QUICKEST_GPU_CALL_SECONDS = 3e-5;

/* The time to pass a job to another thread and to learn that it is done. */
static const double HANDOVER_SECONDS = 5e-5;

/* A set of several workers must beat a single worker by half of this fraction. The CPU and the GPUs
 * together are only tried if their separate times promise the whole fraction. */
static const double WORTHWHILE_GAIN = 0.08;

/* The time that a GPU might have saved in all calls of the process that ran without one. */
static atomic_uint_least64_t savable_microseconds;

/* The time that all GPUs together might have saved, in all calls of the process, over the best
 * candidate with at most one GPU. */
static atomic_uint_least64_t more_gpus_savable_microseconds;

/* The first GPU that "auto" has opened in this process. Any execution context that uses only one
 * GPU prefers it. */
static const qs_device *_Atomic first_gpu;

/* The most that a GPU could save on a call that takes `seconds` without one. */
static double savable(double seconds) {
    return fmax(0, seconds - QUICKEST_GPU_CALL_SECONDS);
}

static qs_status add_gpus(qs_exec_context *exec, qs_error *err) {
    qs_choice gpus;
    QS_TRY(qs_choose_gpus(&gpus, err));
    for (size_t i = 0; i < gpus.count; i++) {
        qs_worker *worker = NULL;
        QS_TRY(qs_exec_worker_on(exec, gpus.devices[i], &worker, err));
        worker->listed = true;
    }
    exec->has_gpus = true;
    return QS_OK;
}

/* Whether it is time to look for GPUs. This is the ski-rental rule: pay for opening them once doing
 * without them, this call included, has cost as much. */
static bool gpus_are_due(const qs_exec_context *exec, double expected_seconds) {
    const double saving = savable(expected_seconds);
    return saving > 0 && exec->savable + saving > CONTEXT_OPENING_SECONDS &&
           (qs_any_gpu_is_open() ||
            1e-6 * (double)savable_microseconds + saving > PROCESS_OPENING_SECONDS);
}

/* Compares two GPUs as the worker of QS_ONE_GPU. */
static bool is_better_alone(const qs_worker *worker, const qs_worker *rival) {
    if (worker->device == first_gpu || rival->device == first_gpu)
        return worker->device == first_gpu;
    return worker->device->units > rival->device->units;
}

/* Selects a candidate's workers from `all`. The set is empty if the candidate lacks devices, or
 * would be the same as a smaller candidate. */
static void form_set(const qs_worker_set *all, qs_candidate candidate, qs_worker_set *set) {
    size_t gpus = 0;
    set->count = 0;
    for (size_t i = 0; i < all->count; i++) {
        qs_worker *worker = all->workers[i];
        const bool gpu = !qs_is_cpu(worker->device);
        gpus += gpu;
        if (candidate == QS_EVERYTHING || gpu == (candidate != QS_THE_CPU))
            set->workers[set->count++] = worker;
        if (gpu && candidate == QS_ONE_GPU && is_better_alone(worker, set->workers[0]))
            set->workers[0] = worker;
    }
    if (candidate == QS_ONE_GPU)
        set->count = qs_min(gpus, 1);
    if ((candidate == QS_ALL_GPUS && gpus < 2) ||
        (candidate == QS_EVERYTHING && (gpus == 0 || gpus == all->count)))
        set->count = 0;
}

/* The least time that a set could take: the largest latency, plus the time for all rows at the
 * workers' summed rates or, if that is longer, for one grain on any worker. */
static double least_seconds(const qs_exec_context *exec, const qs_worker_set *set,
                            const qs_slice *whole) {
    double rate = 0, latency = 0, longest_grain = 0;
    for (size_t i = 0; i < set->count; i++) {
        const qs_estimate best = qs_worker_estimate(exec, set, set->workers[i], whole);
        rate += 1 / best.per_row;
        latency = fmax(latency, best.latency);
        longest_grain = fmax(longest_grain, best.per_row * (double)best.grain);
    }
    return latency + fmax(longest_grain, (double)whole->rows / rate) +
           (set->count > 1 ? HANDOVER_SECONDS : 0);
}

/* Picks the candidate with the lowest predicted time, which goes to `seconds`. */
static qs_pick pick_best(const qs_exec_context *exec, const qs_profile *profile,
                         const qs_worker_set *all, const qs_slice *whole, double *seconds) {
    qs_pick best = {0};
    double cpu_seconds = INFINITY, gpu_seconds = INFINITY;
    *seconds = INFINITY;
    for (qs_candidate candidate = QS_THE_CPU; candidate < QS_CANDIDATES; candidate++) {
        qs_worker_set set;
        form_set(all, candidate, &set);
        if (!set.count)
            continue;
        const qs_trial *trial = &profile->trials[candidate];
        const double least = least_seconds(exec, &set, whole);
        double best_case = qs_trial_best_case(trial, least);
        if (candidate == QS_EVERYTHING && trial->samples < QS_TRIAL_CALLS)
            best_case =
                fmax(best_case, (1 + WORTHWHILE_GAIN / 2) / (1 / cpu_seconds + 1 / gpu_seconds));
        if (candidate == QS_THE_CPU)
            cpu_seconds = best_case;
        else
            gpu_seconds = fmin(gpu_seconds, best_case);
        best_case *= set.count > 1 ? 1 + WORTHWHILE_GAIN / 2 : 1;
        if (best_case < *seconds) {
            *seconds = best_case;
            best = (qs_pick){candidate, least};
        }
    }
    return best;
}

/* Reduces the set to the CPU, one GPU and, if `others` is true, the other GPUs that processes can
 * share. An open GPU stays open, so a second GPU in exclusive-process mode would be lost to other
 * processes even if it proved to be of no use here. */
static void limit_gpus(qs_worker_set *set, bool others) {
    const qs_worker *first = NULL;
    for (size_t i = 0; i < set->count; i++) {
        const qs_worker *worker = set->workers[i];
        if (qs_is_cpu(worker->device))
            continue;
        if (worker->executor && !first_gpu)
            first_gpu = worker->device;
        if (!first || is_better_alone(worker, first))
            first = worker;
    }
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        qs_worker *worker = set->workers[i];
        if (worker == first || qs_is_cpu(worker->device) ||
            (others && !qs_is_exclusive(worker->device)))
            set->workers[kept++] = worker;
    }
    set->count = kept;
}

/* Applies the ski-rental rule to the GPUs beyond the first, each of which needs a driver context of
 * its own. The best candidate without them would take `seconds`. */
static bool other_gpus_are_due(const qs_exec_context *exec, const qs_profile *profile,
                               const qs_worker_set *all, const qs_slice *whole, double seconds) {
    qs_worker_set gpus;
    form_set(all, QS_ALL_GPUS, &gpus);
    if (!gpus.count)
        return false;
    const double cost = (double)(gpus.count - 1) * PROCESS_OPENING_SECONDS;
    const double saving = seconds - qs_trial_best_case(&profile->trials[QS_ONE_GPU],
                                                       least_seconds(exec, &gpus, whole));
    more_gpus_savable_microseconds += (uint64_t)(1e6 * fmax(0, saving));
    return 1e-6 * (double)more_gpus_savable_microseconds > cost;
}

/* Picks a candidate, and puts its workers in `set`. `all` holds at least one worker. */
static qs_pick pick_set(const qs_exec_context *exec, const qs_profile *profile, qs_worker_set *all,
                        const qs_slice *whole, qs_worker_set *set, double *seconds) {
    qs_worker_set few = *all;
    limit_gpus(&few, false);
    limit_gpus(all, true);
    qs_pick pick = pick_best(exec, profile, &few, whole, seconds);
    const bool use_others = other_gpus_are_due(exec, profile, all, whole, *seconds);
    if (use_others)
        pick = pick_best(exec, profile, all, whole, seconds);
    form_set(use_others ? all : &few, pick.candidate, set);
    return pick;
}

/* Gives the usable workers without any GPU that failed lately, unless no other worker is left. */
static qs_status available_workers(const qs_exec_context *exec, const qs_slice *whole,
                                   qs_worker_set *all, qs_error *err) {
    QS_TRY(qs_exec_usable_workers(exec, whole->precision, all, err));
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        qs_worker *worker = all->workers[i];
        if (worker->avoid_until == 0 || qs_is_cpu(worker->device) ||
            worker->avoid_until < qs_seconds())
            all->workers[kept++] = worker;
    }
    all->count = kept ? kept : all->count;
    return QS_OK;
}

qs_status qs_auto_pick(qs_exec_context *exec, size_t profile, const qs_slice *whole,
                       qs_worker_set *set, qs_pick *pick, qs_error *err) {
    for (;;) {
        qs_worker_set all;
        double seconds = INFINITY;
        set->count = 0;
        QS_TRY(available_workers(exec, whole, &all, err));
        if (all.count)
            *pick = pick_set(exec, &exec->profiles.items[profile], &all, whole, set, &seconds);
        if (exec->has_gpus || !gpus_are_due(exec, seconds))
            return QS_OK;
        QS_TRY(add_gpus(exec, err));
    }
}

void qs_auto_learn(qs_exec_context *exec, size_t profile, qs_pick pick, double seconds) {
    if (!exec->has_gpus && savable(seconds) > 0) {
        exec->savable += savable(seconds);
        savable_microseconds += (uint64_t)(1e6 * savable(seconds));
    }
    qs_trials_record(exec->profiles.items[profile].trials, pick.candidate, pick.least_seconds,
                     seconds);
}
