#include "split/split.h"

#include "base/clock.h"
#include "split/auto.h"
#include "split/batch.h"
#include "split/chunk_pipeline.h"
#include "split/finite.h"
#include "split/host_threads.h"
#include "split/registry.h"
#include "split/shares.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How long "auto" avoids a GPU that has failed. */
static const double AVOID_SECONDS = 10;

#define EACH_WORKER(exec)                                                                          \
    for (qs_worker **at = (exec)->workers.items, *worker = NULL;                                   \
         at < (exec)->workers.items + (exec)->workers.count && (worker = *at); at++)

qs_split qs_split_begin(qs_exec_context *exec, const qs_program *program, const qs_batch *batch,
                        bool timed) {
    EACH_WORKER (exec) {
        worker->stopwatch = 0;
        worker->finished.count = 0;
        if (qs_mode_sums_weights(program->mode))
            memset(worker->weight_sums, 0, program->n_weights * sizeof *worker->weight_sums);
    }
    return (qs_split){.exec = exec,
                      .batch = batch,
                      .whole = qs_slice_of(batch, program),
                      .caller = pthread_self(),
                      .timed = timed,
                      .repeats = 1};
}

size_t qs_split_piece_rows(const qs_split *split) {
    enum { PIECE_BYTES = 32 << 20 };
    const size_t rows = PIECE_BYTES / qs_slice_row_bytes(&split->whole);
    return qs_min(split->whole.rows, qs_max(split->exec->workers.count, rows));
}

static void call_progress(qs_split *split, size_t done) {
    if (!split->batch->progress(split->batch->progress_context, done / split->repeats,
                                split->whole.rows / split->repeats))
        split->exec->work_queue.stopped = split->cancelled = true;
}

/* This is the slices' `go_on`. It calls the progress callback if that is due and this is the
 * caller's thread. The report that all rows are done is left to the end of the call. */
static bool poll_progress(void *context) {
    qs_split *split = context;
    if (split->batch->progress && !split->cancelled &&
        pthread_equal(pthread_self(), split->caller) &&
        qs_seconds() >= split->last_progress + QS_PROGRESS_SECONDS) {
        const size_t done = split->rows_before + split->exec->work_queue.done;
        if (done < split->whole.rows)
            call_progress(split, done);
        split->last_progress = qs_seconds();
    }
    return !split->cancelled;
}

static void prepare_worker(qs_split *split, const qs_worker_set *set, const qs_slice *piece,
                           qs_worker *worker) {
    worker->work_queue = &split->exec->work_queue;
    worker->whole = *piece;
    worker->whole.threads = qs_host_threads(split->exec, set, worker);
    worker->whole.weight_sums =
        qs_mode_sums_weights(piece->program->mode) ? worker->weight_sums : NULL;
    worker->whole.stopwatch = split->timed ? &worker->stopwatch : NULL;
    worker->first_row = split->rows_before;
    worker->whole.go_on = poll_progress;
    worker->whole.context = split;
    worker->bad_rows.rows = 0;
}

/* Runs each worker on a thread of its own, and waits for all. The caller's thread runs a CPU worker
 * if there is one, because that thread's OpenMP team is likely to be awake. It also runs any worker
 * for which no thread can be created. */
static void run_together(qs_split *split, const qs_worker_set *set) {
    size_t own = set->count - 1;
    while (own && !qs_is_cpu(set->workers[own]->device))
        own--;
    bool on_helper[QS_MAX_CHOSEN];
    for (size_t i = 0; i < set->count; i++) {
        qs_worker *worker = set->workers[i];
        on_helper[i] = i != own && qs_helper_start(&worker->helper, qs_chunk_pipeline_run, worker);
    }
    for (size_t i = 0; i < set->count; i++)
        if (!on_helper[i])
            qs_chunk_pipeline_run(set->workers[i]);
    for (size_t i = 0; i < set->count; i++)
        while (on_helper[i] && !qs_helper_wait(&set->workers[i]->helper, QS_PROGRESS_SECONDS))
            poll_progress(split);
}

/* Runs a round, and returns the seconds that it took. Workers that are assigned no rows are removed
 * from the set. */
static double run_round(qs_split *split, qs_worker_set *set, size_t profile,
                        const qs_slice *piece) {
    qs_work_queue *work_queue = &split->exec->work_queue;
    qs_shares_assign(split->exec, set, profile, piece, work_queue->unclaimed, split->timed);
    qs_consumer *consumers[QS_MAX_CHOSEN];
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        consumers[count] = &set->workers[i]->consumer;
        set->workers[count] = set->workers[i];
        count += consumers[count]->assigned > 0;
    }
    set->count = count;
    for (size_t i = 0; i < count; i++)
        prepare_worker(split, set, piece, set->workers[i]);

    const double began = qs_seconds();
    qs_work_queue_assign(work_queue, consumers, count, began);
    run_together(split, set);
    double computing = 0;
    for (size_t i = 0; i < count; i++)
        computing = fmax(computing, set->workers[i]->stopwatch);
    return split->timed ? computing : qs_seconds() - began;
}

/* Backends only flag a chunk that has NaN or infinity. This reads the lowest such chunk again to
 * name the row. */
static qs_status check_rows(const qs_split *split, const qs_worker_set *set, const qs_slice *piece,
                            qs_error *err) {
    qs_range lowest = {SIZE_MAX, 0};
    for (size_t i = 0; i < set->count; i++)
        if (set->workers[i]->bad_rows.rows && set->workers[i]->bad_rows.first < lowest.first)
            lowest = set->workers[i]->bad_rows;
    if (!lowest.rows)
        return QS_OK;
    const qs_slice bad = qs_slice_part(piece, lowest.first, lowest.rows);
    const qs_numbering numbering = {split->rows_before + lowest.first, split->repeats};
    QS_TRY(qs_check_rows_finite(split->exec->settings->circuit, &bad, numbering,
                                split->batch->failure, err));
    return qs_fail(err, QS_ERR_ARGUMENT, "the batch's arrays changed during the call");
}

static bool has_failure(const qs_exec_context *exec) {
    EACH_WORKER (exec) {
        if (worker->status != QS_OK)
            return true;
    }
    return false;
}

/* Returns the status of the first worker that failed, with the messages of all that failed. */
static qs_status report_failures(const qs_exec_context *exec, qs_error *err) {
    qs_status status = QS_OK;
    EACH_WORKER (exec) {
        if (status == QS_OK) {
            status = qs_worker_status(worker, worker->status, err);
        } else if (worker->status != QS_OK && err) {
            const qs_error so_far = *err;
            qs_error_set(err, "%s; %s: %s", so_far.message, worker->device->info.name,
                         worker->error.message);
        }
    }
    return status;
}

static void learn_rates(const qs_split *split, const qs_worker_set *set, size_t profile) {
    for (size_t i = 0; set->count > 1 && i < set->count; i++) {
        qs_worker *worker = set->workers[i];
        const qs_consumer *consumer = &worker->consumer;
        const double seconds =
            split->timed ? worker->stopwatch : consumer->last_update - consumer->started;
        qs_shares_learn(worker, profile, (double)consumer->done / seconds);
    }
}

static qs_status check_cancelled(const qs_split *split, qs_error *err) {
    if (split->cancelled)
        return qs_fail_cancelled(err);
    return QS_OK;
}

qs_status qs_split_run(qs_split *split, const qs_slice *piece, qs_error *err) {
    qs_exec_context *exec = split->exec;
    const qs_choice_kind kind = exec->settings->choice.kind;
    qs_slice asked =
        *piece; /* with a stopwatch in a timed call, so that estimates omit transfers */
    double unused = 0;
    asked.stopwatch = split->timed ? &unused : NULL;
    const size_t profile =
        qs_exec_find_profile(exec, piece, split->timed ? QS_TIMED_CALL : QS_HOST_CALL);
    if (!piece->program->mode.row_weights)
        QS_TRY(qs_check_shared_finite(piece, QS_WEIGHTS, piece->weights, err));

    for (qs_work_queue_start(&exec->work_queue, piece->rows); exec->work_queue.unclaimed;) {
        const bool first_round = exec->work_queue.unclaimed == piece->rows;
        qs_worker_set set;
        qs_pick pick = {0};
        QS_TRY(kind == QS_CHOSE_AUTO ? qs_auto_pick(exec, profile, &asked, &set, &pick, err)
                                     : qs_exec_usable_workers(exec, piece->precision, &set, err));
        if (!set.count)
            return report_failures(exec, err);
        const double seconds = run_round(split, &set, profile, &asked);
        QS_TRY(check_cancelled(split, err));
        QS_TRY(check_rows(split, &set, piece, err));
        if (kind == QS_CHOSE_SHARES && has_failure(exec))
            return report_failures(exec, err);
        if (!first_round || has_failure(exec))
            continue;
        learn_rates(split, &set, profile);
        if (kind == QS_CHOSE_AUTO)
            qs_auto_learn(exec, profile, pick, seconds);
    }
    split->rows_before += piece->rows;
    return QS_OK;
}

/* In a Jacobian, each of the caller's rows is reported under the device that ran its first
 * repeat. */
static qs_status write_report(qs_exec_context *exec, size_t repeats, qs_error *err) {
    qs_report_clear(&exec->report);
    EACH_WORKER (exec) {
        for (size_t i = 0; i < worker->finished.count; i++) {
            qs_timed_range shard = worker->finished.items[i];
            const size_t end = qs_divide_up(shard.range.first + shard.range.rows, repeats);
            shard.range.first = qs_divide_up(shard.range.first, repeats);
            shard.range.rows = end - shard.range.first;
            if (shard.range.rows)
                QS_TRY(qs_report_shard(&exec->report, worker->device, shard, err));
        }
    }
    qs_report_sort(&exec->report);
    EACH_WORKER (exec) {
        if (worker->status != QS_OK)
            QS_TRY(qs_report_failure(&exec->report, worker, err));
    }
    return QS_OK;
}

/* The workers' weight sums are added in float64 and in the order of the list, so that fixed shares
 * give the same bits each time. */
static qs_status finish_call(qs_split *split, void *weight_sum, qs_error *err) {
    const qs_slice *whole = &split->whole;
    if (qs_mode_sums_weights(whole->program->mode)) {
        for (size_t w = 0; w < whole->program->n_weights; w++) {
            double sum = 0;
            EACH_WORKER (split->exec) {
                sum += worker->weight_sums[w];
            }
            qs_real_set(weight_sum, w, whole->precision, sum);
        }
        QS_TRY(qs_check_shared_finite(whole, QS_WEIGHT_GRADS, weight_sum, err));
    }
    QS_TRY(write_report(split->exec, split->repeats, err));
    if (split->batch->progress)
        call_progress(split, whole->rows);
    return check_cancelled(split, err);
}

qs_status qs_split_end(qs_split *split, qs_status status, void *weight_sum, double *seconds,
                       qs_error *err) {
    if (status == QS_OK)
        status = finish_call(split, weight_sum, err);
    double slowest = 0;
    EACH_WORKER (split->exec) {
        slowest = fmax(slowest, worker->stopwatch);
        if (worker->status != QS_OK)
            worker->avoid_until = qs_seconds() + AVOID_SECONDS;
        worker->status = QS_OK;
    }
    if (seconds)
        *seconds = slowest;
    return status;
}
