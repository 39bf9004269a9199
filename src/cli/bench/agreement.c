#include "bench/agreement.h"

#include <math.h>

typedef struct difference {
    size_t index;
    double size, allowed;
} difference;

static difference worst_difference(const cli_step *step, const qs_matrix *reference,
                                   const qs_matrix *trial) {
    difference worst = {0};
    /* The rounding error of a sum over rows follows the size of its terms, and not that of the sum.
     * So the tolerance is relative to the array's largest element. */
    double scale = 1;
    for (size_t i = 0; i < reference->rows * reference->columns && !isnan(worst.size); i++) {
        double expected = cli_step_element(step, reference, i);
        double size = fabs(cli_step_element(step, trial, i) - expected);
        if (isfinite(expected))
            scale = fmax(scale, fabs(expected));
        if (isnan(size) || size > worst.size)
            worst = (difference){.index = i, .size = size};
    }
    worst.allowed = scale * (step->precision == QS_FLOAT32 ? 1e-4 : 1e-10);
    return worst;
}

cli_status cli_check_agreement(const cli_step *step, const char *reference_name,
                               const char *trial_name) {
    const struct {
        const char *name;
        const qs_matrix *reference, *trial;
    } arrays[] = {
        {"outputs", &step->reference.outputs, &step->trial.outputs},
        {"input gradients", &step->reference.input_grads, &step->trial.input_grads},
        {"weight gradients", &step->reference.weight_grads, &step->trial.weight_grads},
    };
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) {
        const qs_matrix *reference = arrays[i].reference, *trial = arrays[i].trial;
        difference worst = worst_difference(step, reference, trial);
        if (worst.size <= worst.allowed)
            continue;
        return CLI_FAIL("the %s differ by %.3g at row %zu, column %zu, and at most %.3g is "
                        "rounding: %s gives %.12g, %s gives %.12g",
                        arrays[i].name, worst.size, worst.index / trial->columns,
                        worst.index % trial->columns, worst.allowed, reference_name,
                        cli_step_element(step, reference, worst.index), trial_name,
                        cli_step_element(step, trial, worst.index));
    }
    return CLI_OK;
}
