/* A simulator: a circuit, its programs, and a splitter that callers take turns at. */
#include "circuit/circuit.h"
#include "compile/compile.h"
#include "run/batch.h"
#include "run/split.h"

#include <pthread.h>
#include <stdlib.h>

struct qs_simulator {
    qs_circuit *circuit;
    pthread_mutex_t lock;           /* guards what follows */
    qs_program *programs[QS_MODES]; /* compiled on first use */
    qs_splitter *splitter;
};

qs_status qs_simulator_create(const qs_circuit *circuit, const qs_options *options,
                              qs_simulator **out, qs_error *err) {
    QS_REQUIRE(out);
    *out = NULL;
    QS_REQUIRE(circuit);
    if (!circuit->n_outputs)
        return qs_fail(err, QS_ERR_ARGUMENT,
                       "the circuit has 0 outputs; it needs at least 1, from qs_circuit_expval");
    const qs_options chosen = options ? *options : (qs_options){0};
    qs_choice choice;
    QS_TRY(qs_choose_devices(chosen.devices, &choice, err));

    qs_simulator *simulator = malloc(sizeof *simulator);
    if (!simulator)
        return qs_fail_memory(err, "a simulator");
    *simulator = (qs_simulator){.lock = PTHREAD_MUTEX_INITIALIZER};
    qs_status status = qs_circuit_copy(circuit, &simulator->circuit, err);
    if (status == QS_OK)
        status = qs_splitter_create(&choice, chosen.max_workers, circuit->n_weights,
                                    &simulator->splitter, err);
    if (status == QS_OK)
        *out = simulator;
    else
        qs_simulator_destroy(simulator);
    return status;
}

void qs_simulator_destroy(qs_simulator *simulator) {
    if (!simulator)
        return;
    qs_splitter_destroy(simulator->splitter);
    for (size_t mode = 0; mode < QS_MODES; mode++)
        qs_program_destroy(simulator->programs[mode]);
    qs_circuit_destroy(simulator->circuit);
    (void)pthread_mutex_destroy(&simulator->lock);
    free(simulator);
}

static qs_status run(qs_simulator *simulator, const qs_batch *batch, double *seconds,
                     qs_error *err) {
    qs_mode mode;
    QS_TRY(qs_batch_check(batch, simulator->circuit, &mode, err));
    (void)pthread_mutex_lock(&simulator->lock);
    qs_program **program = &simulator->programs[qs_mode_index(mode)];
    qs_status status = *program ? QS_OK : qs_compile(simulator->circuit, mode, program, err);
    if (status == QS_OK)
        status = qs_splitter_run(simulator->splitter, *program, batch, seconds, err);
    (void)pthread_mutex_unlock(&simulator->lock);
    return status;
}

qs_status qs_simulator_run(qs_simulator *simulator, const qs_batch *batch, qs_error *err) {
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    return run(simulator, batch, NULL, err);
}

qs_status qs_simulator_time(qs_simulator *simulator, const qs_batch *batch, double *seconds,
                            qs_error *err) {
    QS_REQUIRE(simulator);
    QS_REQUIRE(batch);
    QS_REQUIRE(seconds);
    return run(simulator, batch, seconds, err);
}

size_t qs_simulator_report(qs_simulator *simulator, qs_shard *shards, size_t capacity) {
    if (!simulator)
        return 0;
    (void)pthread_mutex_lock(&simulator->lock);
    const size_t count = qs_splitter_report(simulator->splitter, shards, shards ? capacity : 0);
    (void)pthread_mutex_unlock(&simulator->lock);
    return count;
}

qs_status qs_simulator_ceiling(qs_simulator *simulator, qs_precision precision, double *rate,
                               qs_error *err) {
    QS_REQUIRE(simulator);
    QS_REQUIRE(rate);
    QS_TRY(qs_check_precision(precision, err));
    (void)pthread_mutex_lock(&simulator->lock);
    const qs_status status = qs_splitter_ceiling(simulator->splitter, precision, rate, err);
    (void)pthread_mutex_unlock(&simulator->lock);
    return status;
}
