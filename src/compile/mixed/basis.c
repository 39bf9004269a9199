#include "compile/mixed/basis.h"

#include <stdlib.h>

qs_view qs_complex_temporary(qs_tensors *self, unsigned bits) {
    qs_view view = qs_relabel(qs_temporary(self, bits + 1), bits, QS_PART);
    unsigned bit = 0;
    for (unsigned is_mixed = 0; is_mixed < 2; is_mixed++)
        for (unsigned label = 0; label < bits; label++)
            if ((self->mixed_labels >> label & 1) == is_mixed)
                view.masks[label] = 1U << bit++;
    return view;
}

/* The number a + ib becomes the rows (a, -b) and (b, a). */
qs_view qs_real_form(qs_tensors *self, const qs_formula *parts, unsigned row_bits,
                     unsigned column_bits) {
    const unsigned bits = row_bits + column_bits + 2;
    qs_formula *elements = malloc(sizeof *elements << bits);
    if (!elements) {
        self->status = qs_fail_memory(self->draft->err, "a matrix");
        return self->one;
    }
    for (size_t e = 0; !(e >> bits); e++)
        elements[e] =
            qs_formula_scaled(parts[e / 4 * 2 + (e % 4 % 3 != 0)], e % 4 == 1 ? -1 : 1, 0);
    const qs_view view = qs_tensor_of(self, bits, elements);
    free(elements);
    return view;
}

/* The labels that are summed over are free ones. To conjugate a real form is to exchange its two
 * parts, and its adjoint is its transpose. */
void qs_multiply(qs_tensors *self, const qs_view *result, const qs_view *in, const qs_view *matrix,
                 const unsigned *labels, unsigned count, qs_matrix_form form) {
    const unsigned summed_part = QS_FREE_LABEL + count;
    const bool conjugated = form != QS_AS_GIVEN, transposed = form == QS_ADJOINT;
    qs_view a = qs_relabel(*in, QS_PART, summed_part), b = {.tensor = matrix->tensor};
    b.masks[summed_part] = in->masks[QS_PART] ? matrix->masks[conjugated] : 0;
    b.masks[QS_PART] = result->masks[QS_PART] ? matrix->masks[!conjugated] : 0;
    for (unsigned i = 0; i < count; i++) {
        a = qs_relabel(a, labels[i], QS_FREE_LABEL + i);
        b.masks[QS_FREE_LABEL + i] = matrix->masks[2 + i + (transposed ? count : 0)];
        b.masks[labels[i]] = matrix->masks[2 + i + (transposed ? 0 : count)];
    }
    qs_accumulate(self, result, &a, &b);
}

/* On one wire, rho is half the sum of coefficient * P, and a coefficient is trace(rho P). */
static qs_view basis_matrix(qs_tensors *self, bool to_matrix) {
    qs_formula parts[2 * QS_DIGITS * QS_DIGITS];
    for (size_t e = 0; e < QS_COUNT(parts) / 2; e++) {
        const unsigned to = e / QS_DIGITS, from = e % QS_DIGITS;
        const double complex entry = to_matrix ? qs_pauli_entry(from, to >> 1, to & 1) / 2
                                               : qs_pauli_entry(to, from & 1, from >> 1);
        parts[2 * e] = qs_number_formula(creal(entry));
        parts[2 * e + 1] = qs_number_formula(cimag(entry));
    }
    return qs_real_form(self, parts, 2, 2);
}

void qs_change_basis(qs_tensors *self, const qs_view *result, const qs_view *in, unsigned bits,
                     uint32_t wires, bool to_matrix) {
    const qs_view matrix = basis_matrix(self, to_matrix);
    for (qs_view from = *in; wires; wires &= wires - 1) {
        const unsigned labels[] = {2 * qs_lowest_bit(wires), 2 * qs_lowest_bit(wires) + 1};
        const qs_view to = wires & (wires - 1) ? qs_complex_temporary(self, bits) : *result;
        qs_multiply(self, &to, &from, &matrix, labels, 2, QS_AS_GIVEN);
        from = to;
    }
}
