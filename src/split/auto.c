#include "split/auto.h"

#include "base/clock.h"
#include "split/registry.h"
#include "split/shares.h"

#include <math.h>

/* What it costs to start using GPUs: in a process, which loads drivers and makes contexts, and then
 * in each crew, which allocates. */
static const double PROCESS_OPENING_SECONDS = 0.5, CREW_OPENING_SECONDS = 5e-3;

static const double QUICKEST_GPU_CALL_SECONDS = 3e-5;
static const double HANDOVER_SECONDS = 5e-5; /* to another thread and back */

/* A team's first calls open devices, allocate and wake threads, so its best of TRIALS counts. Until
 * then, the very first says nothing, and this much of a later one is put down to warming up. */
enum { TRIALS = 4 };
static const double WARM_UP_SECONDS = 0.05;

static const double LASTING_SECONDS = 0.02;

/* A larger team is tried only if its parts promise this much, and kept only if it gives half. */
static const double WORTHWHILE_GAIN = 0.08;

/* A team that lost is tried again as often as costs this share of the time: so a close rival, which
 * may just have been unlucky, is tried soon. A trial counts as losing at least LEAST_LOSS. */
static const double RETRIAL_COST = 0.01, LEAST_LOSS = 0.1;

static atomic_uint_least64_t savable_microseconds; /* in all crews of the process */

/* What all GPUs together might have saved over the best team with one, in all crews. */
static atomic_uint_least64_t spreadable_microseconds;

/* A GPU that "auto" has opened in this process. Crews that use only one GPU prefer it. */
static const qs_device *_Atomic first_gpu;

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

/* As with any rent-or-buy choice: open them once doing without has cost as much. */
static bool gpus_are_due(const qs_exec_context *exec, double expected_seconds) {
    const double saving = savable(expected_seconds);
    return saving > 0 && exec->savable + saving > CREW_OPENING_SECONDS &&
           (qs_any_gpu_is_open() ||
            1e-6 * (double)savable_microseconds + saving > PROCESS_OPENING_SECONDS);
}

static bool is_better_alone(const qs_worker *worker, const qs_worker *rival) {
    if (worker->device == first_gpu || rival->device == first_gpu)
        return worker->device == first_gpu;
    return worker->device->units > rival->device->units;
}

/* Empty where the option would be the same as a smaller one. */
static void form_team(const qs_worker_set *all, qs_option option, qs_worker_set *team) {
    size_t gpus = 0;
    team->count = 0;
    for (size_t i = 0; i < all->count; i++) {
        qs_worker *worker = all->workers[i];
        const bool gpu = !qs_is_cpu(worker->device);
        gpus += gpu;
        if (option == QS_EVERYTHING || gpu == (option != QS_THE_CPU))
            team->workers[team->count++] = worker;
        if (gpu && option == QS_ONE_GPU && is_better_alone(worker, team->workers[0]))
            team->workers[0] = worker;
    }
    if (option == QS_ONE_GPU)
        team->count = qs_min(gpus, 1);
    if ((option == QS_ALL_GPUS && gpus < 2) ||
        (option == QS_EVERYTHING && (gpus == 0 || gpus == all->count)))
        team->count = 0;
}

static double least_seconds(const qs_exec_context *exec, const qs_worker_set *team,
                            const qs_slice *whole) {
    double rate = 0, latency = 0, quickest = 0;
    for (size_t i = 0; i < team->count; i++) {
        const qs_estimate best = qs_member_estimate(exec, team, team->workers[i], whole);
        rate += 1 / best.per_row;
        latency = fmax(latency, best.latency);
        quickest = fmax(quickest, best.per_row * (double)best.grain);
    }
    return latency + fmax(quickest, (double)whole->rows / rate) +
           (team->count > 1 ? HANDOVER_SECONDS : 0);
}

/* What a team has shown, or while it is on trial the best that it might still show. */
static double hoped_seconds(const qs_trial *trial, double least) {
    if (trial->samples >= TRIALS)
        return trial->slowness * least;
    return trial->samples < 2 ? least : fmax(least, trial->slowness * least - WARM_UP_SECONDS);
}

static qs_pick pick_best(const qs_exec_context *exec, const qs_memory *memory,
                         const qs_worker_set *all, const qs_slice *whole, double *seconds) {
    qs_pick best = {0};
    double cpu_seconds = INFINITY, gpu_seconds = INFINITY;
    *seconds = INFINITY;
    for (qs_option option = QS_THE_CPU; option < QS_OPTIONS; option++) {
        qs_worker_set team;
        form_team(all, option, &team);
        if (!team.count)
            continue;
        const qs_trial *trial = &memory->trials[option];
        const double least = least_seconds(exec, &team, whole);
        double hoped = hoped_seconds(trial, least);
        if (option == QS_EVERYTHING && trial->samples < TRIALS)
            hoped = fmax(hoped, (1 + WORTHWHILE_GAIN / 2) / (1 / cpu_seconds + 1 / gpu_seconds));
        if (option == QS_THE_CPU)
            cpu_seconds = hoped;
        else
            gpu_seconds = fmin(gpu_seconds, hoped);
        hoped *= team.count > 1 ? 1 + WORTHWHILE_GAIN / 2 : 1;
        if (hoped < *seconds) {
            *seconds = hoped;
            best = (qs_pick){option, least};
        }
    }
    return best;
}

/* Leaves in the team the CPU, one GPU and, with `others`, the GPUs that processes can share. An
 * open GPU stays open, so a second one in exclusive-process mode would be lost to other processes
 * even if it proved to be of no use here. */
static void limit_gpus(qs_worker_set *team, bool others) {
    const qs_worker *first = NULL;
    for (size_t i = 0; i < team->count; i++) {
        const qs_worker *worker = team->workers[i];
        if (qs_is_cpu(worker->device))
            continue;
        if (worker->executor && !first_gpu)
            first_gpu = worker->device;
        if (!first || is_better_alone(worker, first))
            first = worker;
    }
    size_t kept = 0;
    for (size_t i = 0; i < team->count; i++) {
        qs_worker *worker = team->workers[i];
        if (worker == first || qs_is_cpu(worker->device) ||
            (others && !qs_is_exclusive(worker->device)))
            team->workers[kept++] = worker;
    }
    team->count = kept;
}

/* The same rent-or-buy choice for the GPUs beyond the first, each of which needs a context. The
 * best team without them would take `seconds`. */
static bool other_gpus_are_due(const qs_exec_context *exec, const qs_memory *memory,
                               const qs_worker_set *all, const qs_slice *whole, double seconds) {
    qs_worker_set gpus;
    form_team(all, QS_ALL_GPUS, &gpus);
    if (!gpus.count)
        return false;
    const double cost = (double)(gpus.count - 1) * PROCESS_OPENING_SECONDS;
    const double saving =
        seconds - hoped_seconds(&memory->trials[QS_ONE_GPU], least_seconds(exec, &gpus, whole));
    spreadable_microseconds += (uint64_t)(1e6 * fmax(0, saving));
    return 1e-6 * (double)spreadable_microseconds > cost;
}

/* `all` holds at least one worker. */
static qs_pick pick_team(const qs_exec_context *exec, const qs_memory *memory, qs_worker_set *all,
                         const qs_slice *whole, qs_worker_set *team, double *seconds) {
    qs_worker_set few = *all;
    limit_gpus(&few, false);
    limit_gpus(all, true);
    qs_pick pick = pick_best(exec, memory, &few, whole, seconds);
    const bool spread = other_gpus_are_due(exec, memory, all, whole, *seconds);
    if (spread)
        pick = pick_best(exec, memory, all, whole, seconds);
    form_team(spread ? all : &few, pick.option, team);
    return pick;
}

/* A GPU that failed lately is left out, unless nothing else is left. */
static qs_status enlist_rested(const qs_exec_context *exec, const qs_slice *whole,
                               qs_worker_set *all, qs_error *err) {
    QS_TRY(qs_exec_usable_workers(exec, whole->precision, all, err));
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        qs_worker *worker = all->workers[i];
        if (worker->resting_until == 0 || qs_is_cpu(worker->device) ||
            worker->resting_until < qs_seconds())
            all->workers[kept++] = worker;
    }
    all->count = kept ? kept : all->count;
    return QS_OK;
}

qs_status qs_auto_pick(qs_exec_context *exec, size_t memory, const qs_slice *whole,
                       qs_worker_set *team, qs_pick *pick, qs_error *err) {
    for (;;) {
        qs_worker_set all;
        double seconds = INFINITY;
        team->count = 0;
        QS_TRY(enlist_rested(exec, whole, &all, err));
        if (all.count)
            *pick = pick_team(exec, &exec->memories[memory], &all, whole, team, &seconds);
        if (exec->has_gpus || !gpus_are_due(exec, seconds))
            return QS_OK;
        QS_TRY(add_gpus(exec, err));
    }
}

/* A few short calls that were held up must not cost a team its place, so bad news counts for little
 * unless it has lasted. */
static double follow(double known, double slowness, double seconds) {
    const double weight = slowness < known ? 0.25 : fmin(0.5, 0.02 + seconds / LASTING_SECONDS);
    return known + weight * (fmin(slowness, 1.5 * known) - known);
}

void qs_auto_learn(qs_exec_context *exec, size_t memory, qs_pick pick, double seconds) {
    if (!exec->has_gpus && savable(seconds) > 0) {
        exec->savable += savable(seconds);
        savable_microseconds += (uint64_t)(1e6 * savable(seconds));
    }
    qs_trial *trials = exec->memories[memory].trials, *own = &trials[pick.option];
    const double slowness = seconds / pick.least_seconds;
    if (own->samples < TRIALS)
        own->slowness = own->samples++ ? fmin(own->slowness, slowness) : slowness;
    else
        own->slowness = follow(own->slowness, slowness, seconds);
    own->seconds = own->slowness * pick.least_seconds;
    own->passed_over = 0;

    for (qs_trial *rival = trials; own->samples == TRIALS && rival < trials + QS_OPTIONS; rival++) {
        const double loss = TRIALS * fmax(rival->seconds - own->seconds, LEAST_LOSS * own->seconds);
        rival->passed_over += rival == own ? 0 : seconds;
        if (RETRIAL_COST * rival->passed_over > loss)
            *rival = (qs_trial){0};
    }
}
