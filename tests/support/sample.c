#include "support/sample.h"

#include "support/expect.h"
#include "support/oracle.h"
#include "support/rng.h"

#include <math.h>
#include <stdlib.h>

/* An output's tolerance is absolute. A gradient's is relative once the gradient passes 1, since
 * the chain rule scales its error too, and adds in quadrature over the rows of a shared weight. */
static const double output_tolerance[] = {[QS_FLOAT64] = 1e-11, [QS_FLOAT32] = 2e-5};
static const double gradient_tolerance[] = {[QS_FLOAT64] = 1e-10, [QS_FLOAT32] = 5e-5};

table table_new(size_t rows, size_t columns) {
    double *at = allocate(2 * rows * columns, sizeof *at);
    return (table){.rows = rows, .columns = columns, .at = at, .tolerance = at + rows * columns};
}

static double draw(const sample *s, rng *r, double low, double high) {
    const double value = rng_between(r, low, high);
    return s->precision == QS_FLOAT32 ? (float)value : value;
}

static double draw_parameter(const sample *s, rng *r, const node *n) {
    return n->is_bit ? rng_below(r, 2) : draw(s, r, n->low, n->high);
}

static void draw_parameters(sample *s, rng *r, size_t period) {
    for (size_t i = 0; i < s->model->n_nodes; i++) {
        const node *n = &s->model->nodes[i];
        if (n->kind != INPUT && n->kind != WEIGHT)
            continue;
        const table *t = n->kind == INPUT ? &s->inputs : &s->weights;
        double *column = t->at + n->column;
        for (size_t row = 0; row < t->rows; row++)
            column[row * t->columns] =
                row < period ? draw_parameter(s, r, n) : column[row % period * t->columns];
    }
}

/* Overwrites the parameters that are a matrix's entries with those of a unitary for each row. */
static void draw_matrix(sample *s, rng *r, const angle_matrix *drawn, size_t period) {
    const node *first = &s->model->nodes[drawn->entries[0]];
    const table *t = first->kind == INPUT ? &s->inputs : &s->weights;
    const size_t size = (size_t)1 << drawn->n_wires, count = size * size;
    for (size_t row = 0; row < t->rows && row < period; row++) {
        const unitary u = unitary_random(r, drawn->n_wires, DENSE);
        for (size_t i = 0; i < 2 * count; i++) {
            const double complex entry = u.at[i / size % size][i % size];
            const double part = i < count ? creal(entry) : cimag(entry);
            for (size_t repeat = row; repeat < t->rows; repeat += period)
                t->at[repeat * t->columns + first->column + i] =
                    s->precision == QS_FLOAT32 ? (float)part : part;
        }
    }
}

/* Each row has a length near 1, however many outputs there are. */
static void draw_cotangents(sample *s, rng *r) {
    const table *t = &s->cotangents;
    const double limit = sqrt(3.0 / (double)t->columns);
    for (size_t i = 0; i < t->rows * t->columns; i++)
        t->at[i] = draw(s, r, -limit, limit);
}

/* Where a row's parameter lies in a pair of tables. One row of weights serves all rows. */
typedef struct place {
    const table *table;
    size_t index;
} place;

static place locate(const table *inputs, const table *weights, size_t row, size_t parameter) {
    if (parameter < inputs->columns)
        return (place){inputs, row * inputs->columns + parameter};
    const size_t first = weights->rows == 1 ? 0 : row * weights->columns;
    return (place){weights, first + parameter - inputs->columns};
}

void sample_parameters(const sample *s, size_t row, double *parameters) {
    for (size_t p = 0; p < s->model->n_inputs + s->model->n_weights; p++) {
        const place from = locate(&s->inputs, &s->weights, row, p);
        parameters[p] = from.table->at[from.index];
    }
}

static void add_gradient(const sample *s, place to, double gradient) {
    double *tolerance = &to.table->tolerance[to.index];
    to.table->at[to.index] += gradient;
    *tolerance = hypot(*tolerance, gradient_tolerance[s->precision] * fmax(1, fabs(gradient)));
}

static void answer_gradients(sample *s, size_t row, const double *jacobian) {
    const size_t n_outputs = s->model->n_outputs;
    for (size_t p = 0; p < s->model->n_inputs + s->model->n_weights; p++) {
        double gradient = 0;
        for (size_t o = 0; o < n_outputs; o++)
            gradient += s->cotangents.at[row * n_outputs + o] * jacobian[p * n_outputs + o];
        add_gradient(s, locate(&s->input_grads, &s->weight_grads, row, p), gradient);
    }
}

static void answer_jacobian(sample *s, size_t row, const double *jacobian) {
    const model *m = s->model;
    for (size_t o = 0; o < m->n_outputs; o++) {
        const size_t line = row * m->n_outputs + o;
        for (size_t p = 0; p < m->n_inputs; p++)
            add_gradient(s, (place){&s->input_grads, line * m->n_inputs + p},
                         jacobian[p * m->n_outputs + o]);
        for (size_t p = 0; p < m->n_weights; p++)
            add_gradient(s, (place){&s->weight_grads, line * m->n_weights + p},
                         jacobian[(m->n_inputs + p) * m->n_outputs + o]);
    }
}

static void answer_row(sample *s, size_t row, const double *outputs, const double *jacobian) {
    const size_t n_outputs = s->model->n_outputs;
    for (size_t o = 0; o < n_outputs; o++) {
        s->outputs.at[row * n_outputs + o] = outputs[o];
        s->outputs.tolerance[row * n_outputs + o] = output_tolerance[s->precision];
    }
    (s->of_jacobians ? answer_jacobian : answer_gradients)(s, row, jacobian);
}

static size_t period_of(shape size) {
    return size.period ? size.period : SIZE_MAX / 2;
}

static sample *answer(sample *s, size_t period) {
    const model *m = s->model;
    const size_t n_parameters = m->n_inputs + m->n_weights;
    double *parameters = allocate(n_parameters, sizeof *parameters);
    double *outputs = allocate(m->n_outputs, sizeof *outputs);
    double *jacobian = allocate(n_parameters * m->n_outputs, sizeof *jacobian);
    for (size_t first = 0; first < period && first < s->outputs.rows; first++) {
        sample_parameters(s, first, parameters);
        oracle_outputs(m, parameters, outputs);
        oracle_jacobian(m, parameters, jacobian);
        for (size_t row = first; row < s->outputs.rows; row += period)
            answer_row(s, row, outputs, jacobian);
    }
    free(jacobian);
    free(outputs);
    free(parameters);
    return s;
}

static sample *draw_sample(const model *m, shape size, qs_precision precision, bool of_jacobians) {
    const size_t weight_rows = size.per_row_weights ? size.rows : 1;
    const size_t gradients_a_row = of_jacobians ? m->n_outputs : 1;
    sample *s = allocate(1, sizeof *s);
    *s = (sample){.of_jacobians = of_jacobians,
                  .model = m,
                  .precision = precision,
                  .inputs = table_new(size.rows, m->n_inputs),
                  .weights = table_new(weight_rows, m->n_weights),
                  .cotangents = table_new(size.rows, of_jacobians ? 0 : m->n_outputs),
                  .outputs = table_new(size.rows, m->n_outputs),
                  .input_grads = table_new(size.rows, gradients_a_row * m->n_inputs),
                  .weight_grads = table_new(of_jacobians ? size.rows : weight_rows,
                                            gradients_a_row * m->n_weights)};

    rng r = {size.rows << 20 | m->n_steps};
    draw_parameters(s, &r, period_of(size));
    for (const step *at = m->steps; at < m->steps + m->n_steps; at++)
        if (at->matrix && at->matrix->is_drawn)
            draw_matrix(s, &r, at->matrix, period_of(size));
    draw_cotangents(s, &r);
    return s;
}

sample *sample_unanswered(const model *m, shape size, qs_precision precision) {
    return draw_sample(m, size, precision, false);
}

sample *sample_new(const model *m, shape size, qs_precision precision) {
    return answer(draw_sample(m, size, precision, false), period_of(size));
}

sample *sample_of_jacobians(const model *m, shape size, qs_precision precision) {
    return answer(draw_sample(m, size, precision, true), period_of(size));
}

void sample_free(sample *s) {
    const table tables[] = {s->inputs,  s->weights,     s->cotangents,
                            s->outputs, s->input_grads, s->weight_grads};
    for (size_t i = 0; i < COUNT(tables); i++)
        free(tables[i].at);
    free(s);
}
