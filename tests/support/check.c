#include "support/check.h"

#include "support/expect.h"
#include "support/target.h"

void check_call(qs_simulator *simulator, const sample *s, gradients wanted, const char *where) {
    call *c = call_new(s, wanted);
    call_run(c, simulator, where);
    call_check(c, where);
    call_free(c);
}

static const gradients every_mode[] = {NO_GRADS, INPUT_GRADS, WEIGHT_GRADS, BOTH_GRADS};

/* Frees the samples. */
static void check_modes(const model *m, sample *const *samples, size_t n_samples,
                        const gradients *modes, size_t n_modes) {
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        for (size_t i = 0; i < n_samples; i++)
            for (size_t k = 0; k < n_modes && target_takes(t, samples[i]->precision); k++)
                check_call(simulator, samples[i], modes[k], t->name);
        qs_simulator_destroy(simulator);
    }
    for (size_t i = 0; i < n_samples; i++)
        sample_free(samples[i]);
}

static void check_model(model *m, shape size, const gradients *modes, size_t n_modes) {
    sample *samples[] = {sample_new(m, size, QS_FLOAT64), sample_new(m, size, QS_FLOAT32)};
    check_modes(m, samples, COUNT(samples), modes, n_modes);
    model_free(m);
}

void check_everywhere(model *m, shape size) {
    static const gradients modes[] = {NO_GRADS, BOTH_GRADS};
    check_model(m, size, modes, COUNT(modes));
}

void check_every_mode(model *m, shape size) {
    check_model(m, size, every_mode, COUNT(every_mode));
}

void check_sample(sample *s) {
    /* A Jacobian needs one of its two arrays. */
    const size_t first = s->of_jacobians;
    check_modes(s->model, &s, 1, every_mode + first, COUNT(every_mode) - first);
}
