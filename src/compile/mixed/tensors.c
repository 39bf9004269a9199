#include "compile/mixed/tensors.h"

#include <stdlib.h>

typedef struct qs_tensor_info {
    unsigned array, bits;
    size_t offset;
    bool is_temporary, written;
    bool trained;      /* whether it has a gradient that is wanted */
    uint32_t gradient; /* the tensor of that gradient, or QS_NONE if there is none yet */
    size_t last_step;  /* of a list, that uses it; 0 also stands for none */
    bool is_read, is_placed;
} tensor_info;

typedef struct qs_tensor_step {
    qs_view result, a, b;
    unsigned action;
    bool is_needed;
} tensor_step;

enum { TENSORS_OF_STEP = 3 };

static tensor_info *info_of(const qs_tensors *self, const qs_view *view) {
    return &self->tensors.items[view->tensor];
}

static void note(qs_tensors *self, qs_status status) {
    self->status = self->status == QS_OK ? status : self->status;
}

static qs_view add_tensor(qs_tensors *self, tensor_info info) {
    qs_view view = {.tensor = (uint32_t)self->tensors.count};
    for (unsigned b = 0; b < info.bits; b++)
        view.masks[b] = 1U << b;
    info.gradient = QS_NONE;
    if (self->status == QS_OK)
        self->status = qs_array_push(&self->tensors, self->draft->err, info);
    return view;
}

/* Adds a tensor whose gradient is wanted, and lies in another array. */
static qs_view add_trained(qs_tensors *self, tensor_info info, tensor_info gradient) {
    info.trained = true;
    gradient.bits = info.bits;
    const qs_view view = add_tensor(self, info), of_gradient = add_tensor(self, gradient);
    if (self->status == QS_OK)
        info_of(self, &view)->gradient = of_gradient.tensor;
    return view;
}

qs_view qs_temporary(qs_tensors *self, unsigned bits) {
    return add_tensor(self,
                      (tensor_info){.array = QS_IN_SPARE, .bits = bits, .is_temporary = true});
}

static qs_view add_constants(qs_tensors *self, unsigned bits, const qs_formula *elements) {
    qs_mixed_program *mixed = self->draft->mixed;
    const size_t offset = mixed->constants.count;
    for (size_t e = 0; self->status == QS_OK && !(e >> bits); e++)
        self->status = qs_array_push(&mixed->constants, self->draft->err, elements[e].offset);
    return add_tensor(self,
                      (tensor_info){.array = QS_IN_CONSTANTS, .bits = bits, .offset = offset});
}

/* Parameters are always per row here, so that no contraction has to add up over the rows. */
qs_view qs_tensor_of(qs_tensors *self, unsigned bits, const qs_formula *elements) {
    qs_mixed_draft *draft = self->draft;
    const size_t count = (size_t)1 << bits;
    const unsigned depends = qs_mixed_depends(draft, elements, count);
    if (!depends)
        return add_constants(self, bits, elements);
    self->depends |= depends;
    const bool trained = qs_mode_trains(draft->program->mode, depends);
    const qs_recipes *recipes = &draft->mixed->per_row;
    const tensor_info info = {
        .array = QS_IN_ROW_ENTRIES, .bits = bits, .offset = recipes->n_entries};
    const tensor_info slopes = {.array = QS_IN_ROW_SLOPES, .offset = recipes->n_slopes};
    for (size_t done = 0; self->status == QS_OK && done < count; done += QS_PERMUTATION_ENTRIES) {
        qs_recipe recipe = {.kind = QS_RECIPE_VALUES,
                            .first = (unsigned)draft->operands.count,
                            .count = (unsigned)qs_min(count, QS_PERMUTATION_ENTRIES)};
        self->status = qs_array_append(&draft->operands, elements + done, recipe.count, draft->err);
        if (self->status == QS_OK)
            self->status = qs_mixed_add_recipe(draft, QS_ROW_TABLE, trained, false, &recipe);
    }
    return trained ? add_trained(self, info, slopes) : add_tensor(self, info);
}

qs_view qs_output_tensor(qs_tensors *self, unsigned bits, size_t column) {
    if (self->draft->program->mode.shots)
        return add_tensor(self,
                          (tensor_info){.array = QS_IN_SPARE, .bits = bits, .is_placed = true});
    if (self->status == QS_OK) /* the terms may have added to the bra already */
        self->tensors.items[info_of(self, &self->before)->gradient].written = true;
    return add_trained(self, (tensor_info){.array = QS_IN_OUTPUTS, .bits = bits, .offset = column},
                       (tensor_info){.array = QS_IN_COTANGENTS, .offset = column, .written = true});
}

void qs_tensors_begin(qs_tensors *self, qs_mixed_draft *draft) {
    const tensor_info ket = {.array = QS_IN_KET, .bits = 2 * draft->mixed->n_wires};
    const qs_formula one = qs_number_formula(1);
    *self = (qs_tensors){.draft = draft};
    self->before = add_trained(self, ket, (tensor_info){.array = QS_IN_BRA});
    self->after = add_trained(self, ket, (tensor_info){.array = QS_IN_BRA, .written = true});
    self->one = add_constants(self, 0, &one);
    self->guard = add_tensor(
        self, (tensor_info){.array = QS_IN_ROW_ENTRIES, .offset = QS_GUARD_ENTRY, .written = true});
}

static uint64_t labels_of(const qs_view *view) {
    uint64_t labels = 0;
    for (unsigned label = 0; label < QS_LABELS; label++)
        labels |= (uint64_t)(view->masks[label] != 0) << label;
    return labels;
}

static unsigned count_labels(uint64_t labels) {
    return (unsigned)__builtin_popcountll(labels);
}

static void push_step(qs_tensors *self, tensor_step step) {
    if (self->status != QS_OK)
        return;
    tensor_info *result = info_of(self, &step.result);
    result->written = true;
    result->trained |= result->is_temporary && step.action != QS_STORE_GUARD &&
                       (info_of(self, &step.a)->trained || info_of(self, &step.b)->trained);
    self->status = qs_array_push(&self->steps, self->draft->err, step);
}

static void clear(qs_tensors *self, uint32_t tensor) {
    const qs_formula value = qs_number_formula(0);
    tensor_step step = {
        .result.tensor = tensor, .a = add_constants(self, 0, &value), .b = self->one};
    for (unsigned b = 0; b < self->tensors.items[tensor].bits; b++)
        step.result.masks[b] = 1U << b;
    push_step(self, step);
}

/* A temporary tensor that has all these labels. */
static qs_view temporary_with(qs_tensors *self, uint64_t labels) {
    qs_view view = {.tensor = qs_temporary(self, count_labels(labels)).tensor};
    for (unsigned label = 0, bit = 0; label < QS_LABELS; label++)
        view.masks[label] = labels >> label & 1 ? 1U << bit++ : 0;
    return view;
}

void qs_accumulate(qs_tensors *self, const qs_view *result, const qs_view *a, const qs_view *b) {
    const uint64_t outer = labels_of(result);
    tensor_step step = {.a = *a, .b = *b};
    /* A long sum is taken in parts, which keeps it accurate and gives a GPU enough to do. */
    for (uint64_t inner = (labels_of(a) | labels_of(b)) & ~outer;
         count_labels(inner) > QS_MAX_INNER_BITS;) {
        for (unsigned i = 0; i < QS_MAX_INNER_BITS; i++)
            inner &= inner - 1;
        step.result = temporary_with(self, outer | inner);
        push_step(self, step);
        step = (tensor_step){.a = step.result, .b = self->one};
    }
    if (self->status != QS_OK)
        return;
    const tensor_info info = *info_of(self, result);
    const bool covers = count_labels(outer) == info.bits;
    if (!info.written && !covers)
        clear(self, result->tensor);
    step.result = *result;
    step.action = !info.written && covers ? QS_STORE_SUM : QS_ADD_SUM;
    push_step(self, step);
}

void qs_assign(qs_tensors *self, const qs_view *result, unsigned action, const qs_view *a) {
    push_step(self, (tensor_step){.result = *result, .a = *a, .b = self->one, .action = action});
}

qs_view qs_copy_of(qs_tensors *self, const qs_view *a) {
    const qs_view copy = temporary_with(self, labels_of(a));
    qs_assign(self, &copy, QS_STORE_SUM, a);
    return copy;
}

void qs_require_zero(qs_tensors *self, const qs_view *a) {
    const qs_view flags = temporary_with(self, labels_of(a));
    qs_assign(self, &flags, QS_STORE_GUARD, a);
    qs_accumulate(self, &self->guard, &flags, &self->one);
}

/* Adds the part of a step's derivative that is by the tensor of `own`. */
static void differentiate(qs_tensors *self, qs_view result, qs_view own, const qs_view *other) {
    if (self->status != QS_OK || !info_of(self, &own)->trained)
        return;
    result.tensor = info_of(self, &result)->gradient;
    if (result.tensor == QS_NONE)
        return;
    uint32_t gradient = info_of(self, &own)->gradient;
    if (gradient == QS_NONE) {
        gradient = qs_temporary(self, info_of(self, &own)->bits).tensor;
        info_of(self, &own)->gradient = gradient;
    }
    own.tensor = gradient;
    qs_accumulate(self, &own, &result, other);
}

/* Marks the steps that lead to a result of the list, and notes each tensor's last step. A forward
 * list's results are what the steps before `n_forward` write outside the temporary tensors, and a
 * backward list's are what the others do. */
static void mark_needed(qs_tensors *self, size_t n_forward) {
    const size_t first_result = n_forward == self->steps.count ? 0 : n_forward;
    for (size_t t = 0; t < self->tensors.count; t++) {
        tensor_info *info = &self->tensors.items[t];
        info->is_read = false;
        info->last_step = 0;
        info->is_placed &= !info->is_temporary;
    }
    for (size_t i = self->steps.count; i--;) {
        tensor_step *step = &self->steps.items[i];
        tensor_info *used[] = {info_of(self, &step->result), info_of(self, &step->a),
                               info_of(self, &step->b)};
        step->is_needed = used[0]->is_temporary ? used[0]->is_read : i >= first_result;
        for (size_t k = 0; step->is_needed && k < TENSORS_OF_STEP; k++) {
            used[k]->is_read = true;
            used[k]->last_step = qs_max(used[k]->last_step, i);
        }
    }
}

/* Gives a temporary tensor the first place in the spare array that is free from this step on. */
static void place(qs_tensors *self, tensor_info *info, size_t step) {
    const size_t size = (size_t)1 << info->bits;
    info->offset = 0;
    for (size_t t = 0; t < self->tensors.count;) {
        const tensor_info *other = &self->tensors.items[t++];
        const size_t end = other->offset + ((size_t)1 << other->bits);
        if (other->is_placed && other->last_step >= step && other->offset < info->offset + size &&
            info->offset < end) {
            info->offset = end;
            t = 0;
        }
    }
    info->is_placed = true;
    self->draft->mixed->n_spare = qs_max(self->draft->mixed->n_spare, info->offset + size);
}

/* The labels go in the order of the masks in `order`, so that neighbouring results, or terms, lie
 * close together. */
static unsigned sort_labels(uint64_t labels, const qs_view *order, unsigned *sorted) {
    unsigned count = 0;
    for (unsigned label = 0; label < QS_LABELS; label++) {
        if (!(labels >> label & 1))
            continue;
        unsigned at = count++;
        for (; at && order->masks[sorted[at - 1]] > order->masks[label]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = label;
    }
    return count;
}

static qs_contraction contraction_of(const qs_tensors *self, const tensor_step *step) {
    const uint64_t outer_labels = labels_of(&step->result);
    const uint64_t inner_labels = (labels_of(&step->a) | labels_of(&step->b)) & ~outer_labels;
    unsigned outer[QS_LABELS], inner[QS_LABELS];
    qs_contraction out = {.outer_bits = sort_labels(outer_labels, &step->result, outer),
                          .inner_bits = sort_labels(inner_labels, &step->a, inner),
                          .action = step->action};
    const qs_view *views[] = {&step->result, &step->a, &step->b};
    qs_tensor *tensors[] = {&out.result, &out.a, &out.b};
    for (size_t k = 0; k < TENSORS_OF_STEP; k++) {
        const uint64_t offset = info_of(self, views[k])->offset + views[k]->fixed;
        *tensors[k] = (qs_tensor){.array = info_of(self, views[k])->array,
                                  .offset = {(unsigned)offset, (unsigned)(offset >> 32)}};
        for (unsigned i = 0; i < out.outer_bits; i++)
            tensors[k]->outer[i] = views[k]->masks[outer[i]];
        for (unsigned j = 0; j < out.inner_bits; j++)
            tensors[k]->inner[j] = views[k]->masks[inner[j]];
    }
    return out;
}

static void write_list(qs_tensors *self, size_t n_forward, qs_mixed_range *out) {
    qs_mixed_program *mixed = self->draft->mixed;
    if (self->status != QS_OK)
        return;
    mark_needed(self, n_forward);
    *out = (qs_mixed_range){.first = (uint32_t)mixed->contractions.count};
    for (size_t i = 0; i < self->steps.count; i++) {
        const tensor_step *step = &self->steps.items[i];
        tensor_info *result = info_of(self, &step->result);
        if (!step->is_needed)
            continue;
        if (result->is_temporary && !result->is_placed)
            place(self, result, i);
        note(self,
             qs_array_push(&mixed->contractions, self->draft->err, contraction_of(self, step)));
        out->count++;
    }
}

qs_status qs_tensors_end(qs_tensors *self, qs_mixed_range *forward, qs_mixed_range *backward) {
    const qs_mode mode = self->draft->program->mode;
    const size_t n_forward = self->steps.count;
    write_list(self, n_forward, forward);
    /* Linearity takes observables back through the ops, even in a mode without gradients. */
    if (n_forward && !mode.shots) {
        for (size_t i = n_forward; i--;) {
            const tensor_step step = self->steps.items[i];
            differentiate(self, step.result, step.a, &step.b);
            differentiate(self, step.result, step.b, &step.a);
        }
        write_list(self, n_forward, backward);
    }
    free(self->tensors.items);
    free(self->steps.items);
    return self->status;
}
