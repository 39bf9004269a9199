/* Scales the arrays of a tangent's queued call, on the caller's GPU. The module is built for
 * float64 and serves both precisions, as kernel/tangent_math.h does on the host. */

#ifdef __CUDACC__
#define atomic_max atomicMax
#endif

/* Gives each work-item in turn one column of one row. */
#define EACH_ELEMENT(part, rows, columns)                                                          \
    for (size_t at = LONG_ITEM; at < (rows) * (columns); at += (size_t)GROUPS * GROUP_SIZE)        \
        for (qs_row_part part = {at / (columns), at % (columns), columns}; part.step; part.step = 0)

QS_INLINE size_t rows_of(const qs_tangent_view *view, unsigned side, size_t rows) {
    return side && !view->mode.row_weights ? 1 : rows;
}

QS_INLINE void load_parameters(const qs_tangent_view *view, qs_tangent_arguments args,
                               QS_GLOBAL qs_scale_value *values) {
    const size_t scaled_rows = qs_scales_by_row(view) ? args.rows : 1;
    for (size_t row = LONG_ITEM; LONG_ITEM < args.n_slots && row < scaled_rows; row += args.n_slots)
        (void)qs_tangent_find_scales(view, row, values + LONG_ITEM, args.n_slots);
    for (unsigned side = 0; side < 2; side++) {
        EACH_ELEMENT (part, rows_of(view, side, args.rows), qs_outer_columns(view, side))
            qs_tangent_load(view, side, part);
    }
}

/* The bits of positive numbers are in the numbers' order, and a maximum does not depend on the
 * order in which the work-items arrive. */
QS_INLINE void load_cotangents(const qs_tangent_view *view, size_t rows, double shift,
                               QS_GLOBAL unsigned *peak) {
    qs_double_bits own = {0};
    EACH_ELEMENT (part, rows, view->shape.block_columns)
        own.number = fmax(own.number, qs_tangent_load_cotangents(view, part, shift));
    const unsigned exponent = (unsigned)(own.bits >> 52 << 20);
    if (exponent > *peak)
        atomic_max(peak, exponent);
}

QS_INLINE void store_results(const qs_tangent_view *view, size_t rows, double shift) {
    EACH_ELEMENT (part, rows, view->shape.block_columns)
        qs_tangent_store(view, part);
    for (unsigned side = 0; side < 2; side++) {
        EACH_ELEMENT (part, view->outer.grads[side] ? rows_of(view, side, rows) : 0,
                      qs_outer_columns(view, side))
            qs_tangent_store_grads(view, side, part, shift);
    }
}

QS_ENTRY void qs_scale_tangent(QS_BUFFERS, qs_tangent_arguments args) {
    QS_GLOBAL char *memory = (QS_GLOBAL char *)scratch;
    QS_GLOBAL unsigned *peak = (QS_GLOBAL unsigned *)(memory + args.peak);
    const qs_tangent_view view = {
        args.shape,
        args.mode,
        {{(QS_GLOBAL void *)inputs, (QS_GLOBAL void *)weights},
         (QS_GLOBAL void *)cotangents,
         outputs,
         {input_grads, weight_grads}},
        {{memory + args.parameters[0], memory + args.parameters[1]},
         memory + args.cotangents,
         args.shape.is_state ? memory + args.outputs : (QS_GLOBAL char *)outputs,
         {memory + args.grads[0], memory + args.grads[1]}},
        (QS_GLOBAL const qs_scale_node *)constants};
    if (args.stage == QS_TANGENT_LOAD) {
        if (LONG_ITEM == 0)
            *peak = 0;
        load_parameters(&view, args, (QS_GLOBAL qs_scale_value *)(memory + args.values));
    } else if (args.stage == QS_TANGENT_COTANGENTS) {
        load_cotangents(&view, args.rows, 1, peak);
    } else {
        /* A call without rows has no earlier stage. */
        qs_double_bits largest;
        largest.bits = args.rows ? (qs_uint64)*peak << 32 : 0;
        const double shift = qs_tangent_shift(&view, largest.number);
        if (args.stage == QS_TANGENT_STORE)
            store_results(&view, args.rows, shift);
        else if (shift != 1)
            load_cotangents(&view, args.rows, shift, peak);
    }
}
