#include "cpu/linear_plan.h"

#include <stdlib.h>

/* Adds `count` bands to the `*vectors` of some memory. Their stride is a little more than `height`,
 * so that they do not compete for the same sets of the cache. */
static qs_cpu_bands add_bands(size_t *vectors, size_t count, size_t height) {
    const qs_cpu_bands place = {*vectors, height | QS_CPU_PRODUCT_ROWS / 2};
    *vectors += count * place.stride;
    return place;
}

/* A matrix that does not stay in the second cache needs more rows in a block, so that reading it
 * and adding to its slopes take little of the block's time. */
static size_t block_of(const qs_cpu_linear_layout *layout, const qs_cpu_body *body) {
    enum { SMALL_ENTRIES = 1 << 17, FOR_SMALL = 64, FOR_LARGE = 256 };
    const size_t rows = layout->height * layout->width > SMALL_ENTRIES ? FOR_LARGE : FOR_SMALL;
    return qs_min(qs_round_up(rows / body->lanes, QS_CPU_PRODUCT_BANDS(body->vector_bytes)),
                  QS_CPU_MOST_BLOCK_VECTORS);
}

static qs_cpu_linear_layout lay_out(const qs_linear_form *form, const qs_cpu_plan *rows) {
    const qs_cpu_body *body = rows->body;
    const size_t parts = form->real_start ? 1 : 2, lanes = body->lanes;
    qs_cpu_linear_layout layout = {
        .form = form, .height = (size_t)2 << form->rows->n_bits, .width = parts * form->n_columns};
    layout.block = block_of(&layout, body);
    layout.by_lane = layout.width < lanes;

    const size_t n_bands = parts * qs_divide_up(form->n_columns, lanes);
    const size_t padded_height = qs_round_up(layout.height, lanes);
    const size_t padded_width = qs_round_up(n_bands * lanes, QS_CPU_PRODUCT_ROWS);
    const bool slopes = qs_linear_wants_slopes(form), pulls = qs_linear_passes_bra(form);
    size_t *vectors = &layout.shared_vectors;
    layout.matrix = add_bands(vectors, n_bands, padded_height);
    layout.transposed_matrix = add_bands(vectors, pulls ? padded_height / lanes : 0, padded_width);

    vectors = &layout.thread_vectors;
    const size_t space = (rows->thread_bytes - rows->totals_bytes) / body->vector_bytes;
    layout.spaces = add_bands(vectors, layout.block, qs_round_up(space, QS_CPU_PRODUCT_ROWS));
    layout.starts = add_bands(vectors, layout.block, padded_width);
    layout.pulled = add_bands(vectors, pulls ? layout.block : 0, padded_width);
    layout.transposed_starts = add_bands(vectors, slopes && !layout.by_lane ? n_bands : 0,
                                         qs_round_up(layout.block * lanes, QS_CPU_PRODUCT_ROWS));
    layout.slopes = add_bands(vectors,
                              !slopes          ? 0
                              : layout.by_lane ? layout.width
                                               : n_bands,
                              layout.height);
    layout.slope_totals = *vectors;
    if (slopes)
        *vectors += n_bands * layout.matrix.stride * lanes * sizeof(double) / body->vector_bytes;
    return layout;
}

static qs_status fill_plan(const qs_linear_form *form, const qs_cpu_body *body,
                           qs_cpu_linear_plan *plan, qs_error *err) {
    QS_TRY(qs_cpu_plan_create(form->columns, body, 0, &plan->columns, err));
    QS_TRY(qs_cpu_plan_create_for_rows(form, body, &plan->rows, err));
    plan->layout = lay_out(form, plan->rows);
    plan->own_bytes = sizeof *plan + plan->columns->own_bytes + plan->rows->own_bytes;
    plan->matrix_bytes = qs_cpu_aligned(plan->layout.shared_vectors * body->vector_bytes);
    plan->row_thread_bytes =
        plan->rows->totals_bytes + qs_cpu_aligned(plan->layout.thread_vectors * body->vector_bytes);
    return QS_OK;
}

qs_status qs_cpu_linear_plan_create(const qs_linear_form *form, const qs_cpu_body *body,
                                    qs_cpu_linear_plan **out, qs_error *err) {
    qs_cpu_linear_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return qs_fail_memory(err, "a plan");
    const qs_status status = fill_plan(form, body, plan, err);
    if (status == QS_OK)
        *out = plan;
    else
        qs_cpu_linear_plan_destroy(plan);
    return status;
}

void qs_cpu_linear_plan_destroy(qs_cpu_linear_plan *plan) {
    if (!plan)
        return;
    qs_cpu_plan_destroy(plan->columns);
    qs_cpu_plan_destroy(plan->rows);
    free(plan);
}
