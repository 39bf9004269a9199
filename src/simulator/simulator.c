/* A simulator's public functions. Each checks its arguments, borrows an execution context from the
 * pool and passes the call on. */
#include "base/threads.h"
#include "circuit/circuit.h"
#include "circuit/row_rules.h"
#include "device/kept.h"
#include "simulator/footprint.h"
#include "simulator/jacobian.h"
#include "simulator/peak_rate.h"
#include "simulator/pool.h"
#include "split/batch.h"
#include "split/registry.h"
#include "split/split.h"
#include "split/staged_call.h"
#include "split/tangent_call.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/random.h>

enum { DEFAULT_MAX_KEPT = 1 << 30 };

struct qs_simulator {
    qs_pool pool;
    qs_tangent_circuit *tangent; /* if not NULL, the pool has a copy of its circuit */
};

qs_status qs_simulator_create(const qs_circuit *circuit, const qs_options *options,
                              qs_simulator **out, qs_error *err) {
    QS_REQUIRE(out);
    *out = NULL;
    QS_REQUIRE(circuit);
    QS_REQUIRE_KNOWN(options);
    const qs_options chosen = options ? *options : (qs_options){0};
    qs_simulator *simulator = calloc(1, sizeof *simulator);
    if (!simulator)
        return qs_fail_memory(err, "a simulator");
    qs_settings *settings = &simulator->pool.settings;
    settings->max_threads = qs_max_threads(chosen.max_workers);
    settings->cores = qs_cores();
    settings->max_memory = chosen.max_memory;
    settings->max_kept = qs_min(chosen.max_kept ? chosen.max_kept : DEFAULT_MAX_KEPT,
                                chosen.max_memory ? chosen.max_memory : SIZE_MAX);

    qs_status status = qs_choose_devices(chosen.devices, &settings->choice, err);
    if (status == QS_OK)
        status = qs_pool_init(&simulator->pool, circuit, err);
    if (status == QS_OK)
        *out = simulator;
    else
        qs_simulator_destroy(simulator);
    return status;
}

qs_status qs_simulator_tangent(const qs_simulator *simulator, const qs_tangent *tangent,
                               qs_simulator **out, qs_error *err) {
    QS_REQUIRE(out);
    *out = NULL;
    QS_REQUIRE(simulator);
    QS_REQUIRE(tangent);
    QS_REQUIRE_KNOWN(tangent);
    qs_simulator *made = calloc(1, sizeof *made);
    if (!made)
        return qs_fail_memory(err, "a simulator");
    made->pool.settings = simulator->pool.settings;
    qs_status status = qs_tangent_circuit_create(simulator->pool.circuit, simulator->tangent,
                                                 tangent, &made->tangent, err);
    if (status == QS_OK)
        status = qs_pool_init(&made->pool, made->tangent->circuit, err);
    if (status == QS_OK) {
        qs_account_add(&made->pool.account, qs_circuit_footprint(made->tangent->circuit));
        *out = made;
    } else {
        qs_simulator_destroy(made);
    }
    return status;
}

void qs_simulator_destroy(qs_simulator *simulator) {
    if (!simulator)
        return;
    qs_pool_free(&simulator->pool);
    qs_tangent_circuit_destroy(simulator->tangent);
    free(simulator);
}

size_t qs_simulator_memory(const qs_simulator *simulator) {
    return qs_account_bytes(simulator ? &simulator->pool.account : NULL);
}

void qs_simulator_release_memory(qs_simulator *simulator) {
    (void)qs_idle_release(simulator ? &simulator->pool.account : NULL, NULL);
}

/* If a call failed for lack of memory, this frees the idle states of all simulators, and says
 * whether that freed any for a second try. Workers do the same themselves for the memory of their
 * rows. This covers the rest: compiling, staging buffers, and the pinned memory that a GPU takes
 * from the host. */
static bool free_memory_for_retry(qs_status status) {
    return status == QS_ERR_MEMORY && qs_idle_release(NULL, NULL);
}

static void clear_failure(const qs_batch *batch) {
    if (batch && batch->failure)
        *batch->failure = (qs_failure){0};
}

/* Ends a call's use of an execution context, and gives the call's `status` back. */
static qs_status end_call(qs_pool *pool, qs_exec_context *exec, const qs_batch *batch,
                          qs_status status) {
    const size_t needed = qs_exec_take_memory_needed(exec);
    if (batch->failure)
        batch->failure->memory_needed = status == QS_ERR_MEMORY ? needed : 0;
    qs_pool_return(pool, exec, status == QS_OK);
    return status;
}

typedef struct seeded_batch {
    qs_batch batch;
    qs_shots shots;
} seeded_batch;

/* If the batch has shots without a seed, this points `*batch` to a copy that has a random seed. */
static qs_status seed(const qs_batch **batch, seeded_batch *copy, qs_error *err) {
    if (!(*batch)->shots || (*batch)->shots->seeded)
        return QS_OK;
    if ((*batch)->shots->seed)
        return qs_fail(err, QS_ERR_ARGUMENT, "shots has a seed, so its seeded must be true");
    *copy = (seeded_batch){**batch, *(*batch)->shots};
    copy->batch.shots = &copy->shots;
    *batch = &copy->batch;
    if (getentropy(&copy->shots.seed, sizeof copy->shots.seed) != 0)
        return qs_fail(err, QS_ERR_DEVICE, "the system gave no seed (error %d); pass one", errno);
    return QS_OK;
}

static qs_status run_split(qs_exec_context *exec, const qs_program *program, const qs_batch *batch,
                           double *seconds, qs_error *err) {
    qs_split split = qs_split_begin(exec, program, batch, seconds != NULL);
    const qs_kept_rows kept = split.whole.kept = qs_kept_rows_of(batch, program, false);
    for (size_t row = 0; kept.data && !batch->kept->filled && row < split.whole.rows; row++)
        qs_kept_set_tag(kept, row, 0);
    const qs_status status = qs_split_run(&split, &split.whole, err);
    return qs_split_end(&split, status, batch->weight_grads.data, seconds, err);
}

/* Checks the strengths that shared weights give, and notes in the mode how weak they are. That
 * takes the weights' values, so a call on a GPU's memory does without it. */
static qs_status bound_noise(const qs_circuit *circuit, const qs_batch *batch, qs_mode *mode,
                             qs_error *err) {
    enum { WEAKEST = 6 }; /* each bound has a program of its own */
    double loss = -1;
    if (!mode->row_weights && batch->weights.data && batch->weights.rows)
        QS_TRY(qs_circuit_check_noise(circuit, batch->weights.data, batch->precision, &loss, err));
    while (loss >= 0 && (mode->input_grads || mode->weight_grads) && mode->weak_noise < WEAKEST &&
           loss <= ldexp(0.5, -(int)mode->weak_noise))
        mode->weak_noise++;
    return QS_OK;
}

/* The execution context is taken before the program is compiled. Otherwise, callers that take turns
 * under a memory cap would all compile at once. */
static qs_status try_on_host(qs_pool *pool, const qs_batch *batch, bool jacobian, double *seconds,
                             qs_error *err) {
    const qs_program *program = NULL;
    qs_exec_context *exec = NULL;
    qs_mode mode;
    seeded_batch copy;
    QS_TRY(qs_batch_check_shapes(batch, pool->circuit, jacobian, &mode, err));
    QS_TRY(qs_batch_check_pointers(batch, err));
    QS_TRY(seed(&batch, &copy, err));
    QS_TRY(bound_noise(pool->circuit, batch, &mode, err));
    QS_TRY(qs_pool_take(pool, NULL, batch, &exec, err));
    const size_t rows = batch->outputs.rows * (jacobian ? batch->outputs.columns : 1);
    qs_status status = qs_pool_program(pool, mode, rows, &program, err);
    if (status == QS_OK)
        status = qs_batch_check_kept_size(batch, program, err);
    if (status == QS_OK)
        status = jacobian && (program->mode.input_grads || program->mode.weight_grads)
                     ? qs_jacobian_run(exec, program, batch, err)
                     : run_split(exec, program, batch, seconds, err);
    return end_call(pool, exec, batch, status);
}

static qs_status run_on_host(qs_pool *pool, const qs_batch *batch, bool jacobian, double *seconds,
                             qs_error *err) {
    const qs_status status = try_on_host(pool, batch, jacobian, seconds, err);
    return free_memory_for_retry(status) ? try_on_host(pool, batch, jacobian, seconds, err)
                                         : status;
}

/* A call on host memory that is not a Jacobian. `seconds` is as for qs_simulator_time, or NULL. */
typedef struct host_call {
    qs_simulator *simulator;
    double *seconds;
} host_call;

static qs_status run_circuit(void *context, const qs_batch *batch, qs_error *err) {
    const host_call *call = context;
    return run_on_host(&call->simulator->pool, batch, false, call->seconds, err);
}

static qs_status run_host_call(void *context, const qs_batch *batch, qs_error *err) {
    const qs_simulator *simulator = ((const host_call *)context)->simulator;
    if (!simulator->tangent)
        return run_circuit(context, batch, err);
    qs_tangent_call call;
    QS_TRY(qs_tangent_call_begin(&call, simulator->tangent, batch, err));
    QS_TRY(qs_batch_check_pointers(batch, err));
    return qs_tangent_call_run(&call, simulator->pool.settings.max_threads, run_circuit, context,
                               err);
}

qs_status qs_simulator_run(qs_simulator *simulator, const qs_batch *batch, qs_error *err) {
    clear_failure(batch);
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    return run_host_call(&(host_call){simulator, NULL}, batch, err);
}

qs_status qs_simulator_jacobian(qs_simulator *simulator, const qs_batch *batch, qs_error *err) {
    clear_failure(batch);
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    if (simulator->tangent)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "a tangent has no Jacobian; take its gradient, or its tangent");
    return run_on_host(&simulator->pool, batch, true, NULL, err);
}

qs_status qs_simulator_time(qs_simulator *simulator, const qs_batch *batch, double *seconds,
                            qs_error *err) {
    clear_failure(batch);
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    QS_REQUIRE(seconds);
    return run_host_call(&(host_call){simulator, seconds}, batch, err);
}

/* `tangent` is room for the call of a tangent, and must last as long as `call`. */
static qs_status begin_gpu_call(qs_simulator *simulator, const qs_batch *batch,
                                const qs_cuda_place *place, qs_tangent_call *tangent,
                                qs_gpu_call *call, qs_error *err) {
    qs_pool *pool = &simulator->pool;
    if (simulator->tangent) {
        QS_TRY(qs_tangent_call_begin(tangent, simulator->tangent, batch, err));
        batch = &tangent->inner;
    }
    *call = (qs_gpu_call){
        .batch = batch, .place = place, .tangent = simulator->tangent ? tangent : NULL};
    qs_mode mode;
    QS_TRY(qs_batch_check_shapes(batch, pool->circuit, false, &mode, err));
    QS_TRY(qs_pool_program(pool, mode, batch->outputs.rows, &call->program, err));
    return qs_registry_device(QS_BACKEND_CUDA, place->card, &call->source, err);
}

/* A call that is `staged` copies its arrays through the host, and waits. */
static qs_status try_on_gpu(qs_pool *pool, const qs_gpu_call *call, bool staged, qs_error *err) {
    qs_exec_context *exec = NULL;
    QS_TRY(
        qs_pool_take(pool, staged ? NULL : call->source, staged ? call->batch : NULL, &exec, err));
    const qs_status status =
        staged ? qs_staged_run(exec, call, err) : qs_queued_run(exec, call, err);
    return end_call(pool, exec, call->batch, status);
}

qs_status qs_simulator_run_cuda(qs_simulator *simulator, const qs_batch *batch,
                                const qs_cuda_place *place, qs_error *err) {
    clear_failure(batch);
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    QS_REQUIRE(place);
    QS_REQUIRE_KNOWN(place);
    qs_pool *pool = &simulator->pool;
    qs_gpu_call call;
    qs_tangent_call tangent;
    seeded_batch copy;
    QS_TRY(seed(&batch, &copy, err));
    QS_TRY(begin_gpu_call(simulator, batch, place, &tangent, &call, err));
    QS_TRY(qs_batch_check_kept_size(batch, call.program, err));
    QS_TRY(qs_batch_check_pointers(batch, err));
    QS_TRY(call.source->backend->streams->is_capturing(call.source, place->stream, &call.capturing,
                                                       err));
    QS_TRY(qs_queued_check_memory(&call, err));
    const qs_device *host_only = qs_first_host_only_device(&pool->settings.choice);
    if (host_only && call.capturing)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the stream is capturing a graph, and a call with %s has to wait; to be "
                       "captured, the devices must be \"auto\" or CUDA's alone",
                       host_only->info.name);
    if (host_only && call.tangent)
        return qs_staged_tangent_run(&call, run_host_call, &(host_call){simulator, NULL}, err);

    const qs_status status = try_on_gpu(pool, &call, host_only, err);
    return !call.capturing && free_memory_for_retry(status)
               ? try_on_gpu(pool, &call, host_only, err)
               : status;
}

qs_status qs_simulator_scratch_bytes(qs_simulator *simulator, const qs_batch *batch, unsigned card,
                                     size_t *bytes, qs_error *err) {
    clear_failure(batch);
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    QS_REQUIRE(bytes);
    qs_pool *pool = &simulator->pool;
    const qs_cuda_place place = {.card = card};
    qs_gpu_call call;
    qs_tangent_call tangent;
    *bytes = 0;
    QS_TRY(begin_gpu_call(simulator, batch, &place, &tangent, &call, err));
    if (qs_first_host_only_device(&pool->settings.choice))
        return QS_OK;
    qs_exec_context *exec = NULL;
    QS_TRY(qs_pool_take(pool, call.source, NULL, &exec, err));
    const qs_status status = qs_queued_scratch_bytes(exec, &call, bytes, err);
    qs_pool_return(pool, exec, false);
    return status;
}

qs_status qs_simulator_kept_bytes(qs_simulator *simulator, const qs_batch *batch, bool on_gpu,
                                  size_t *row_bytes, qs_error *err) {
    clear_failure(batch);
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    QS_REQUIRE(row_bytes);
    qs_pool *pool = &simulator->pool;
    qs_batch without_states = *batch;
    without_states.kept = NULL;
    *row_bytes = 0;
    if (simulator->tangent) {
        qs_tangent_call call;
        QS_TRY(qs_tangent_call_begin(&call, simulator->tangent, &without_states, err));
        without_states = call.inner;
    }
    const qs_program *program = NULL;
    qs_mode mode;
    QS_TRY(qs_batch_check_shapes(&without_states, pool->circuit, false, &mode, err));
    /* The forward call's program decides, whatever gradients the batch asks for. */
    mode.input_grads = mode.weight_grads = false;
    QS_TRY(qs_pool_program(pool, mode, batch->outputs.rows, &program, err));
    const bool queued = on_gpu && !qs_first_host_only_device(&pool->settings.choice);
    const size_t bytes = qs_kept_row_bytes(program, batch->precision), rows = batch->outputs.rows;
    if (rows && bytes <= pool->settings.max_kept / rows &&
        qs_kept_saves_time(program, rows, queued))
        *row_bytes = bytes;
    return QS_OK;
}

size_t qs_simulator_report(qs_simulator *simulator, qs_shard *shards, size_t capacity) {
    return simulator ? qs_pool_report(&simulator->pool, shards, shards ? capacity : 0) : 0;
}

qs_status qs_simulator_ceiling(qs_simulator *simulator, qs_precision precision, double *rate,
                               qs_error *err) {
    QS_REQUIRE(simulator);
    QS_REQUIRE(rate);
    QS_TRY(qs_check_precision(precision, err));
    qs_exec_context *exec = NULL;
    QS_TRY(qs_pool_take(&simulator->pool, NULL, NULL, &exec, err));
    const qs_status status = qs_peak_rate(exec, precision, rate, err);
    qs_pool_return(&simulator->pool, exec, false);
    return status;
}
