#include "support/derivative.h"

#include "support/check.h"
#include "support/expect.h"
#include "support/oracle_jets.h"
#include "support/rng.h"

#include <math.h>
#include <stdlib.h>

static const double tolerances[] = {[QS_FLOAT64] = 1e-9, [QS_FLOAT32] = 1e-4};

enum { MOST_GRADIENTS = 12 };

/* A column of the derivative is the tangent of the model's `parameter` by a set of levels. The
 * oracle sees its data divided by `size`, and so only numbers of a moderate magnitude. */
typedef struct column {
    size_t parameter;
    unsigned levels;
    double size, range;
} column;

typedef struct plan {
    const model *m;
    recipe how;
    rng r;
    column columns[2][MOST_COLUMNS]; /* the inputs, and the weights */
    size_t counts[2];
    unsigned blocks[1 << MOST_LEVELS], n_blocks; /* the set of levels of each block of outputs */
    size_t period;
} plan;

static double size_of(const plan *p, unsigned levels) {
    double size = 1;
    for (unsigned l = 0; l < p->how.order; l++)
        size *= levels >> l & 1 && p->how.levels[l].size ? p->how.levels[l].size : 1;
    return size;
}

static bool is_chosen(plan *p, column_choice choice, column c) {
    if (choice == SOME_OF_ALL)
        return rng_below(&p->r, 5) < 3;
    return !c.levels &&
           (choice == THE_PARAMETERS || (choice == THE_INPUTS) == (c.parameter < p->m->n_inputs));
}

/* The columns are chosen from the last to the first, so that their order matters. */
static void add_level(plan *p, derivative *d, unsigned l) {
    const level how = p->how.levels[l];
    const size_t before[] = {p->counts[0], p->counts[1]};
    size_t n_chosen[2] = {0, 0};
    for (unsigned side = 0; side < 2; side++) {
        const unsigned to = side && !how.weights_by_row;
        for (size_t i = before[side]; i--;) {
            column c = p->columns[side][i];
            if (!is_chosen(p, how.columns, c))
                continue;
            expect(p->counts[to] < MOST_COLUMNS, "%s has too many columns", p->m->name);
            c.levels |= 1U << l;
            c.size = size_of(p, c.levels);
            p->columns[to][p->counts[to]++] = c;
            d->chosen[l][side][n_chosen[side]++] = i;
        }
    }
    d->choices[l] = (qs_tangent){.inputs = d->chosen[l][0],
                                 .n_inputs = n_chosen[0],
                                 .weights = d->chosen[l][1],
                                 .n_weights = n_chosen[1],
                                 .with_outputs = how.with_outputs,
                                 .weights_by_row = how.weights_by_row};
    for (unsigned b = 0; b < p->n_blocks; b++)
        p->blocks[how.with_outputs * p->n_blocks + b] = p->blocks[b] | 1U << l;
    p->n_blocks <<= how.with_outputs;
}

static void list_parameters(plan *p) {
    for (const node *n = p->m->nodes; n < p->m->nodes + p->m->n_nodes; n++) {
        if (n->kind != INPUT && n->kind != WEIGHT)
            continue;
        const bool side = n->kind == WEIGHT;
        const double range = n->high > n->low ? (n->high - n->low) / 2 : 1;
        p->columns[side][p->counts[side]++] =
            (column){n->column + side * p->m->n_inputs, 0, 1, range};
    }
}

static table draw_columns(plan *p, const table *primal, unsigned side) {
    const table t = table_new(primal->rows, p->counts[side]);
    for (size_t i = 0; i < t.rows * t.columns; i++) {
        const size_t row = i / t.columns, c = i % t.columns;
        const column own = p->columns[side][c];
        if (c < primal->columns)
            t.at[i] = primal->at[row * primal->columns + c];
        else if (row >= p->period)
            t.at[i] = t.at[i - p->period * t.columns];
        else
            t.at[i] = (float)(own.size * own.range * rng_between(&p->r, -1, 1));
    }
    return t;
}

static double output_size(const plan *p, size_t output) {
    return size_of(p, p->blocks[output / p->m->n_outputs]);
}

/* Gives a row's outputs, each divided by its size, or their derivatives by the column `by` if that
 * is not NULL, times its range and size. */
static void evaluate(const plan *p, const sample *s, size_t row, const column *by, double *out) {
    const model *m = p->m;
    const unsigned last = by ? 1U << p->how.order : 0, size = 1U << (p->how.order + !!by);
    jet *jets = allocate(m->n_inputs + m->n_weights + m->n_outputs, sizeof *jets);
    for (unsigned side = 0; side < 2; side++) {
        const table *t = side ? &s->weights : &s->inputs;
        for (size_t i = 0; i < t->columns; i++) {
            const column c = p->columns[side][i];
            jets[c.parameter].size = size;
            jets[c.parameter].at[c.levels] = t->at[row % t->rows * t->columns + i] / c.size;
        }
    }
    if (by)
        jets[by->parameter].at[by->levels | last] = by->range;
    jet *outputs = jets + m->n_inputs + m->n_weights;
    oracle_jet_outputs(m, size, jets, outputs);
    for (size_t o = 0; o < s->outputs.columns; o++)
        out[o] = creal(outputs[o % m->n_outputs].at[p->blocks[o / m->n_outputs] | last]);
    free(jets);
}

/* Until `finish`, a tolerance is the size of its answer, or infinite if that is not checked. */
static void answer_outputs(const plan *p, const sample *s, double *values) {
    const table *t = &s->outputs;
    for (size_t first = 0; first < p->period && first < t->rows; first++) {
        evaluate(p, s, first, NULL, values);
        for (size_t i = first * t->columns; i < t->rows * t->columns; i += p->period * t->columns) {
            for (size_t o = 0; o < t->columns; o++) {
                t->tolerance[i + o] = output_size(p, o);
                t->at[i + o] = values[o] * output_size(p, o);
            }
        }
    }
}

static void answer_gradient(plan *p, const sample *s, unsigned side, size_t c, double *slopes) {
    const table *t = side ? &s->weight_grads : &s->input_grads, *cotangents = &s->cotangents;
    const column *by = &p->columns[side][c];
    const bool checked = rng_below(&p->r, p->counts[0] + p->counts[1]) < MOST_GRADIENTS;
    const double whole = size_of(p, ~0U) * p->how.cotangent_size, unit = by->size * by->range;
    for (size_t row = 0; row < t->rows; row++)
        t->tolerance[row * t->columns + c] = checked ? whole / unit : INFINITY;
    for (size_t first = 0; checked && first < p->period && first < cotangents->rows; first++) {
        evaluate(p, s, first, by, slopes);
        for (size_t row = first; row < cotangents->rows; row += p->period)
            for (size_t o = 0; o < cotangents->columns; o++)
                t->at[(t->rows == 1 ? 0 : row) * t->columns + c] +=
                    cotangents->at[row * cotangents->columns + o] * output_size(p, o) * slopes[o] /
                    unit;
    }
}

static double largest_of(const table *t) {
    double largest = 0;
    for (size_t i = 0; i < t->rows * t->columns; i++)
        largest = fmax(largest, fabs(t->at[i]) / t->tolerance[i]);
    return largest;
}

static table finished(const table *t, double tolerance) {
    const table copy = table_new(t->rows, t->columns);
    for (size_t i = 0; i < t->rows * t->columns; i++) {
        copy.at[i] = t->at[i];
        copy.tolerance[i] = tolerance * t->tolerance[i];
    }
    return copy;
}

static sample *finish(const sample *s, qs_precision precision) {
    const double outputs = largest_of(&s->outputs), inputs = largest_of(&s->input_grads);
    const double weights = largest_of(&s->weight_grads), tolerance = tolerances[precision];
    /* A sum over many rows must not widen the tolerance of a single row's gradient. */
    const double of_row =
        fmax(inputs, weights / sqrt((double)s->outputs.rows / (double)s->weights.rows));
    expect(outputs > 1e-3 && of_row > 1e-3, "%s: the derivative is nearly zero", s->model->name);
    sample *made = allocate(1, sizeof *made);
    *made = (sample){.model = s->model,
                     .precision = precision,
                     .inputs = finished(&s->inputs, 0),
                     .weights = finished(&s->weights, 0),
                     .cotangents = finished(&s->cotangents, 0),
                     .outputs = finished(&s->outputs, tolerance * outputs),
                     .input_grads = finished(&s->input_grads, tolerance * of_row),
                     .weight_grads = finished(&s->weight_grads, tolerance * fmax(inputs, weights))};
    return made;
}

static sample *draw_data(plan *p, shape size, qs_precision precision) {
    sample *primal = sample_unanswered(p->m, size, precision), *s = allocate(1, sizeof *s);
    const size_t n_outputs = p->n_blocks * p->m->n_outputs;
    *s = (sample){.model = p->m,
                  .cotangents = table_new(size.rows, n_outputs),
                  .outputs = table_new(size.rows, n_outputs),
                  .input_grads = table_new(size.rows, p->counts[0]),
                  .weight_grads = table_new(primal->weights.rows, p->counts[1])};
    s->inputs = draw_columns(p, &primal->inputs, 0);
    s->weights = draw_columns(p, &primal->weights, 1);
    sample_free(primal);
    for (size_t i = 0; i < size.rows * n_outputs; i++)
        s->cotangents.at[i] = (float)(rng_between(&p->r, -1, 1) * p->how.cotangent_size *
                                      size_of(p, ~0U) / output_size(p, i % n_outputs));
    return s;
}

static sample *answered_sample(plan *p, shape size, qs_precision precision) {
    sample *s = draw_data(p, size, precision);
    double *values = allocate(s->outputs.columns, sizeof *values);
    answer_outputs(p, s, values);
    for (unsigned side = 0; side < 2; side++)
        for (size_t c = 0; c < p->counts[side]; c++)
            answer_gradient(p, s, side, c, values);
    free(values);
    return s;
}

static bool has_drawn_matrix(const model *m) {
    for (const step *s = m->steps; s < m->steps + m->n_steps; s++)
        if (s->matrix && s->matrix->is_drawn)
            return true;
    return false;
}

/* Both precisions share the data and the oracle's work, unless a matrix must be unitary in each. */
derivative *derivative_new(const model *m, recipe how, shape size) {
    derivative *d = allocate(1, sizeof *d);
    plan *p = allocate(1, sizeof *p);
    p->m = m;
    p->how = how;
    p->how.cotangent_size = how.cotangent_size ? how.cotangent_size : 1;
    p->r = (rng){m->n_steps << 8 | how.order};
    p->n_blocks = 1;
    p->period = size.period ? size.period : size.rows;
    list_parameters(p);
    for (d->order = 0; d->order < how.order; d->order++)
        add_level(p, d, d->order);

    sample *s = answered_sample(p, size, QS_FLOAT32);
    d->samples[QS_FLOAT32] = finish(s, QS_FLOAT32);
    if (has_drawn_matrix(m)) {
        sample_free(s);
        s = answered_sample(p, size, QS_FLOAT64);
    }
    d->samples[QS_FLOAT64] = finish(s, QS_FLOAT64);
    sample_free(s);
    free(p);
    return d;
}

void derivative_free(derivative *d) {
    sample_free(d->samples[QS_FLOAT64]);
    sample_free(d->samples[QS_FLOAT32]);
    free(d);
}

qs_simulator *derivative_simulator(const derivative *d, qs_simulator *of_model) {
    for (unsigned l = 0; l < d->order; l++) {
        qs_simulator *below = of_model;
        expect_ok(qs_simulator_tangent(below, &d->choices[l], &of_model, err));
        qs_simulator_destroy(below);
    }
    return of_model;
}

void derivative_check(const derivative *d, const model *m, const target *t) {
    qs_simulator *simulator = derivative_simulator(d, simulator_on(t, m));
    for (qs_precision precision = QS_FLOAT64; precision <= QS_FLOAT32; precision++) {
        if (!target_takes(t, precision))
            continue;
        check_call(simulator, d->samples[precision], NO_GRADS, t->name);
        check_call(simulator, d->samples[precision], BOTH_GRADS, t->name);
    }
    qs_simulator_destroy(simulator);
}
