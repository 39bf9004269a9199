/* The outputs that contractions compute: probabilities of many wires, shots, and a density matrix.
 */
#include "compile/mixed/readouts.h"

#include "compile/mixed/basis.h"

#include <math.h>

/* The probability of outcome k of m wires is the mean of (-1)^dot(k, s) times the coefficient of
 * the string of Zs on the subset s. That is a Walsh-Hadamard transform, taken a few bits at a time.
 */
static qs_view transform(qs_tensors *tensors, const qs_wire_list *wires) {
    enum { AT_ONCE = 3 };
    qs_view from = {.tensor = tensors->before.tensor};
    for (unsigned b = 0; b < wires->count; b++)
        from.masks[b] = (uint32_t)QS_DIGIT_Z << 2 * wires->at[wires->count - 1 - b];
    for (unsigned first = 0; first < wires->count; first += AT_ONCE) {
        const unsigned count = (unsigned)qs_min(AT_ONCE, wires->count - first);
        qs_formula signs[1 << 2 * AT_ONCE];
        for (uint32_t e = 0; e < 1U << 2 * count; e++)
            signs[e] = qs_number_formula(ldexp(qs_dot(e >> count, e) ? -1 : 1, -(int)count));
        qs_view matrix = {.tensor = qs_tensor_of(tensors, 2 * count, signs).tensor};
        for (unsigned i = 0; i < count; i++) {
            from = qs_relabel(from, first + i, QS_FREE_LABEL + i);
            matrix.masks[QS_FREE_LABEL + i] = 1U << i;
            matrix.masks[first + i] = 1U << (count + i);
        }
        const qs_view to = qs_temporary(tensors, wires->count);
        qs_accumulate(tensors, &to, &from, &matrix);
        from = to;
    }
    return from;
}

void qs_read_probabilities(qs_tensors *tensors, const qs_wire_list *wires, size_t column) {
    const qs_view outputs = qs_output_tensor(tensors, wires->count, column);
    const qs_view probabilities = transform(tensors, wires);
    qs_accumulate(tensors, &probabilities, &tensors->guard, &tensors->one);
    qs_assign(tensors, &outputs,
              tensors->draft->program->mode.shots ? QS_STORE_AMPLITUDE : QS_STORE_PROBABILITY,
              &probabilities);
}

/* The other wires are traced out by leaving their digits at I. */
void qs_read_density_matrix(qs_tensors *tensors, const qs_wire_list *wires) {
    const unsigned m = wires->count;
    qs_view reduced = {.tensor = tensors->before.tensor};
    qs_view outputs = {.tensor = qs_output_tensor(tensors, 2 * m + 1, 0).tensor};
    outputs.masks[QS_PART] = 1;
    for (unsigned label = 0; label < 2 * m; label++) {
        reduced.masks[label] = 1U << (2 * wires->at[m - 1 - label / 2] + label % 2);
        outputs.masks[label] = 2U << (label / 2 + label % 2 * m);
    }
    qs_change_basis(tensors, &outputs, &reduced, 2 * m, (1U << m) - 1, true);
    qs_accumulate(tensors, &outputs, &tensors->guard, &tensors->one);
}
