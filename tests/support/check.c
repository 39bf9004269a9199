#include "support/check.h"

#include "support/expect.h"
#include "support/target.h"

void check_call(qs_simulator *simulator, const sample *s, gradients wanted, const char *where) {
    call *c = call_new(s, wanted);
    call_run(c, simulator, where);
    call_check(c, where);
    call_free(c);
}

static void check_modes(model *m, shape size, const gradients *modes, size_t n_modes) {
    sample *samples[] = {sample_new(m, size, QS_FLOAT64), sample_new(m, size, QS_FLOAT32)};
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        for (size_t i = 0; i < COUNT(samples); i++)
            for (size_t k = 0; k < n_modes && target_takes(t, samples[i]->precision); k++)
                check_call(simulator, samples[i], modes[k], t->name);
        qs_simulator_destroy(simulator);
    }
    for (size_t i = 0; i < COUNT(samples); i++)
        sample_free(samples[i]);
    model_free(m);
}

void check_everywhere(model *m, shape size) {
    static const gradients modes[] = {NO_GRADS, BOTH_GRADS};
    check_modes(m, size, modes, COUNT(modes));
}

void check_every_mode(model *m, shape size) {
    static const gradients modes[] = {NO_GRADS, INPUT_GRADS, WEIGHT_GRADS, BOTH_GRADS};
    check_modes(m, size, modes, COUNT(modes));
}
