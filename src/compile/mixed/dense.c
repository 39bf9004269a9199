/* The ops of contractions. A matrix K on k wires is never made into its transfer matrix, which has
 * 16^k entries. Its wires change to the matrix basis, K acts on the rows and its conjugate on the
 * columns, and the wires change back. */
#include "base/unitarity.h"
#include "compile/mixed/basis.h"

#include <stdlib.h>

static uint32_t wire_set_of(qs_formula_matrices matrices) {
    uint32_t set = 0;
    for (unsigned i = 0; i < matrices.n_wires; i++)
        set |= 1U << matrices.wires[i];
    return set;
}

static qs_status add_op(qs_tensors *tensors, uint32_t wires) {
    qs_mixed_draft *draft = tensors->draft;
    qs_draft_op op = {.op = {.kind = QS_MIXED_CONTRACTIONS, .wire_set = wires},
                      .depends = tensors->depends,
                      .amplification = INFINITY};
    QS_TRY(qs_tensors_end(tensors, &op.op.forward, &op.op.backward));
    return qs_mixed_add_op(draft, op);
}

static qs_view number_tensor(qs_tensors *tensors, double value) {
    const qs_formula formula = qs_number_formula(value);
    return qs_tensor_of(tensors, 0, &formula);
}

/* Adds `in` to `result`, multiplied by a matrix on one side: 1 for the rows, or 0 for the columns.
 * Where the controls hold on that side, the product takes the place of a copy. */
static void multiply_side(qs_tensors *tensors, qs_view result, qs_view in, const qs_view *matrix,
                          qs_formula_matrices matrices, qs_controls controls, unsigned side) {
    if (controls.wires) {
        const qs_view minus_one = number_tensor(tensors, -1);
        qs_accumulate(tensors, &result, &in, &tensors->one);
        for (uint32_t rest = controls.wires; rest; rest &= rest - 1) {
            const unsigned wire = qs_lowest_bit(rest), value = controls.values >> wire & 1;
            result = qs_fix_label(result, 2 * wire + side, value);
            in = qs_fix_label(in, 2 * wire + side, value);
        }
        qs_accumulate(tensors, &result, &in, &minus_one);
    }
    unsigned labels[QS_MAX_UNITARY_WIRES];
    for (unsigned b = 0; b < matrices.n_wires; b++)
        labels[b] = 2 * matrices.wires[matrices.n_wires - 1 - b] + side;
    qs_multiply(tensors, &result, &in, matrix, labels, matrices.n_wires,
                side ? QS_AS_GIVEN : QS_CONJUGATED);
}

/* The check of base/unitarity.h, for all probes at once. `misses` begins as minus the probes, and
 * gains adjoint(K) K times the probes for each matrix K. */
typedef struct trace_check {
    qs_view probes, misses;
    unsigned bits, labels[QS_MAX_UNITARY_WIRES];
} trace_check;

static qs_status begin_check(qs_tensors *tensors, unsigned bits, trace_check *out) {
    _Static_assert(QS_PROBES == 2, "the probes are one label");
    QS_ARRAY(qs_formula) parts = {0};
    QS_TRY(qs_array_reserve(&parts, (size_t)4 << bits, tensors->draft->err));
    for (unsigned e = 0; e < 4U << bits; e++)
        parts.items[e] =
            qs_number_formula(qs_probe_part(e >> bits & 1, e & ((1U << bits) - 1), e >> bits >> 1));
    out->probes = qs_relabel(qs_tensor_of(tensors, bits + 2, parts.items), bits + 1, QS_PART);
    free(parts.items);
    out->misses = qs_complex_temporary(tensors, bits + 1);
    out->bits = bits;
    for (unsigned b = 0; b < bits; b++)
        out->labels[b] = b;
    const qs_view minus_one = number_tensor(tensors, -1);
    qs_accumulate(tensors, &out->misses, &out->probes, &minus_one);
    return QS_OK;
}

static void check_matrix(qs_tensors *tensors, const trace_check *check, const qs_view *matrix) {
    const qs_view images = qs_complex_temporary(tensors, check->bits + 1);
    qs_multiply(tensors, &images, &check->probes, matrix, check->labels, check->bits, QS_AS_GIVEN);
    qs_multiply(tensors, &check->misses, &images, matrix, check->labels, check->bits, QS_ADJOINT);
}

qs_status qs_mixed_add_kraus(qs_mixed_draft *draft, qs_formula_matrices matrices,
                             qs_controls controls) {
    const unsigned bits = 2 * draft->mixed->n_wires, k = matrices.n_wires;
    const uint32_t wires = wire_set_of(matrices) | controls.wires;
    qs_tensors tensors;
    trace_check check = {0};
    qs_tensors_begin(&tensors, draft);
    for (uint32_t rest = wires; rest; rest &= rest - 1)
        tensors.mixed_labels |= 3U << 2 * qs_lowest_bit(rest);
    if (matrices.is_checked && tensors.status == QS_OK && begin_check(&tensors, k, &check) != QS_OK)
        tensors.status = QS_ERR_MEMORY;
    const qs_view rho = qs_complex_temporary(&tensors, bits);
    const qs_view image = qs_complex_temporary(&tensors, bits);
    qs_change_basis(&tensors, &rho, &tensors.before, bits, wires, true);
    for (size_t m = 0; m < matrices.count; m++) {
        const qs_view matrix = qs_real_form(&tensors, matrices.parts + (2 * m << 2 * k), k, k);
        const qs_view half = qs_complex_temporary(&tensors, bits);
        multiply_side(&tensors, half, rho, &matrix, matrices, controls, 1);
        multiply_side(&tensors, image, half, &matrix, matrices, controls, 0);
        if (matrices.is_checked)
            check_matrix(&tensors, &check, &matrix);
    }
    if (matrices.is_checked)
        qs_require_zero(&tensors, &check.misses);
    qs_change_basis(&tensors, &tensors.after, &image, bits, wires, false);
    return add_op(&tensors, wires);
}

/* A density matrix in the matrix basis. Its wire w is bit w of its rows and columns. */
static qs_view given_density(qs_tensors *tensors, qs_formula_matrices state) {
    const unsigned k = state.n_wires;
    const qs_view plain = qs_tensor_of(tensors, 2 * k + 1, state.parts);
    qs_view view = {.tensor = plain.tensor};
    view.masks[QS_PART] = 1;
    for (size_t w = 0; w < k; w++) {
        view.masks[2 * w] = plain.masks[1 + w];
        view.masks[2 * w + 1] = plain.masks[1 + k + w];
    }
    return view;
}

/* The same for a vector v, which is v times its adjoint. The first row of the real form of a number
 * is its conjugate. */
static qs_view outer_product(qs_tensors *tensors, qs_formula_matrices state) {
    const qs_view vector = qs_real_form(tensors, state.parts, state.n_wires, 0);
    qs_view rows = {.tensor = vector.tensor}, columns = rows;
    rows.masks[QS_FREE_LABEL] = columns.masks[QS_FREE_LABEL] = vector.masks[0];
    rows.masks[QS_PART] = vector.masks[1];
    for (size_t w = 0; w < state.n_wires; w++)
        rows.masks[2 * w + 1] = columns.masks[2 * w] = vector.masks[2 + w];
    const qs_view rho = qs_complex_temporary(tensors, 2 * state.n_wires);
    qs_accumulate(tensors, &rho, &rows, &columns);
    return rho;
}

/* A matrix is Hermitian if its Pauli coefficients are real, and the first of those is its trace. */
static void check_density(qs_tensors *tensors, const qs_view *coefficients) {
    const qs_view imaginary = qs_fix_label(*coefficients, QS_PART, 1);
    const qs_view trace = {.tensor = coefficients->tensor}, excess = qs_temporary(tensors, 0);
    const qs_view minus_one = number_tensor(tensors, -1);
    qs_require_zero(tensors, &imaginary);
    qs_accumulate(tensors, &excess, &trace, &tensors->one);
    qs_accumulate(tensors, &excess, &minus_one, &tensors->one);
    qs_require_zero(tensors, &excess);
}

/* The state of the other wires is the part of the ket where these wires have the digit I. */
qs_status qs_mixed_add_state(qs_mixed_draft *draft, qs_formula_matrices state, bool is_vector) {
    const unsigned k = state.n_wires;
    qs_tensors tensors;
    qs_tensors_begin(&tensors, draft);
    const qs_view rho = is_vector ? outer_product(&tensors, state) : given_density(&tensors, state);
    const qs_view own =
        state.is_checked ? qs_complex_temporary(&tensors, 2 * k) : qs_temporary(&tensors, 2 * k);
    qs_change_basis(&tensors, &own, &rho, 2 * k, (1U << k) - 1, false);
    if (state.is_checked)
        check_density(&tensors, &own);

    qs_view others = tensors.before, placed = {.tensor = own.tensor};
    for (unsigned b = 0; b < 2 * k; b++) {
        const unsigned label = 2 * state.wires[k - 1 - b / 2] + b % 2;
        others.masks[label] = 0;
        placed.masks[label] = own.masks[b];
    }
    const qs_view copy = qs_copy_of(&tensors, &others);
    qs_accumulate(&tensors, &tensors.after, &copy, &placed);
    return add_op(&tensors, wire_set_of(state));
}

qs_status qs_mixed_add_diagonal(qs_mixed_draft *draft, uint32_t wires, const qs_formula *factors) {
    qs_tensors tensors;
    qs_tensors_begin(&tensors, draft);
    qs_view diagonal = {.tensor = qs_tensor_of(&tensors, 2 * qs_bit_count(wires), factors).tensor};
    for (unsigned label = 0, bit = 0; label < 2 * draft->mixed->n_wires; label++)
        diagonal.masks[label] = wires >> label / 2 & 1 ? 1U << bit++ : 0;
    const qs_view copy = qs_copy_of(&tensors, &tensors.before);
    qs_accumulate(&tensors, &tensors.after, &copy, &diagonal);
    return add_op(&tensors, wires);
}
