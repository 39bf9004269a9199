/* Builds lists of contractions (records.h), and their derivatives.
 *
 * The caller writes the forward computation as steps of the form result += a * b, on tensors whose
 * indices are labelled bits, as in einsum. The derivative of such a step by `a` is another one,
 * gradient(a) += gradient(result) * b, so the backward list follows by reverse-mode
 * differentiation. Steps that nothing needs are dropped, and temporary tensors share the spare
 * array. */
#ifndef QS_COMPILE_MIXED_TENSORS_H
#define QS_COMPILE_MIXED_TENSORS_H

#include "compile/mixed/draft.h"

/* The labels below QS_FREE_LABEL are for the bits of a plain view. */
enum { QS_FREE_LABEL = 32, QS_LABELS = 48 };

/* Some elements of a tensor: for a value of each label, the one at `fixed` ^ the masks of the
 * labels that are 1. No two masks have a bit in common, and a label that the view lacks has the
 * mask 0. */
typedef struct qs_view {
    uint32_t tensor, fixed;
    uint32_t masks[QS_LABELS];
} qs_view;

/* The functions that return nothing or a tensor note their first failure in `status`, and
 * qs_tensors_end reports it. */
typedef struct qs_tensors {
    qs_mixed_draft *draft;
    QS_ARRAY(struct qs_tensor_info) tensors;
    QS_ARRAY(struct qs_tensor_step) steps;
    /* The ket before and after an op. The first step that writes `after` must follow the last that
     * reads `before`. */
    qs_view before, after;
    qs_view one, guard; /* a constant 1, and the row's guard */
    /* The set of labels that the steps mix. They get a complex tensor's highest bits, so that the
     * lowest ones can be SIMD lanes. */
    uint32_t mixed_labels;
    unsigned depends; /* of all tensors of formulas */
    qs_status status;
} qs_tensors;

void qs_tensors_begin(qs_tensors *self, qs_mixed_draft *draft);

/* These give the plain view of a new tensor of 2^bits elements, in which label b is bit b. */
qs_view qs_temporary(qs_tensors *self, unsigned bits);
qs_view qs_tensor_of(qs_tensors *self, unsigned bits, const qs_formula *elements);
/* The outputs from `column` on or, for shots, the start of the spare array. */
qs_view qs_output_tensor(qs_tensors *self, unsigned bits, size_t column);

/* Adds a * b to `result`, which begins as zero, with a sum over the labels that `result` lacks. */
void qs_accumulate(qs_tensors *self, const qs_view *result, const qs_view *a, const qs_view *b);

/* Applies an action to each element of `a`, as the only step that writes `result`. A derivative
 * takes the action for the identity. */
void qs_assign(qs_tensors *self, const qs_view *result, unsigned action, const qs_view *a);

/* A temporary tensor with the same labels and elements. */
qs_view qs_copy_of(qs_tensors *self, const qs_view *a);

/* Spoils the row's guard unless every element of a view is nearly 0. */
void qs_require_zero(qs_tensors *self, const qs_view *a);

/* Writes the forward and the backward list, and frees the builder. */
qs_status qs_tensors_end(qs_tensors *self, qs_mixed_range *forward, qs_mixed_range *backward);

/* The view in which label `to` has the place of label `from`. */
static inline qs_view qs_relabel(qs_view view, unsigned from, unsigned to) {
    const uint32_t mask = view.masks[from];
    view.masks[from] = 0;
    view.masks[to] = mask;
    return view;
}

/* The part of a view in which a label has this value. */
static inline qs_view qs_fix_label(qs_view view, unsigned label, unsigned value) {
    view.fixed |= value ? view.masks[label] : 0;
    view.masks[label] = 0;
    return view;
}

#endif
