/* Prepare and finish, for either tape. Neighbouring items take neighbouring rows. */

/* A gate in the scratch, aligned for one wide load. */
typedef struct __attribute__((aligned(16))) stored_gate {
    qs_quaternion u;
} stored_gate;

QS_INLINE qs_angles_view view_row(QS_GLOBAL const unsigned *tables, QS_GLOBAL const real *inputs,
                                  QS_GLOBAL const real *weights, QS_GLOBAL real *scratch,
                                  qs_angles_arguments args, unsigned row) {
    qs_angles_view angles;
    angles.nodes = TABLE(qs_angle_node, tables, args.nodes);
    angles.factors = TABLE(qs_angle_factor, tables, args.factors);
    angles.first_factor = tables + args.first_factor;
    angles.first_edge = tables + args.first_edge;
    angles.numbers = TABLE(real, tables, args.numbers);
    angles.n_inputs = args.n_inputs;
    angles.n_weights = args.n_weights;
    angles.n_nodes = args.n_nodes;
    angles.inputs = inputs + row * args.n_inputs;
    angles.weights = weights + row * args.weight_stride;
    angles.values = scratch + args.values + row;
    angles.edges = scratch + args.edges + row;
    angles.stride = args.rows;
    return angles;
}

#define VIEW_ROW(row) view_row(tables, inputs, weights, scratch, args, row)

/* The sum of the parts at `index` in an array of sums that each have `parts` of them. */
QS_INLINE real add_parts(QS_GLOBAL const real *sums, unsigned index, unsigned parts) {
    real sum = 0;
    for (unsigned part = 0; part < parts; part++)
        sum += sums[index * parts + part];
    return sum;
}

/* An item for each row. */
QS_ENTRY void qs_evaluate(QS_BUFFERS, qs_angles_arguments args) {
    if (GLOBAL_ITEM >= args.rows)
        return;
    const qs_angles_view angles = VIEW_ROW(GLOBAL_ITEM);
    qs_angles_evaluate(&angles);
}

/* An item for each gate of each row. */
QS_ENTRY void qs_prepare(QS_BUFFERS, qs_angles_arguments args) {
    const unsigned gate = GLOBAL_ITEM / args.rows;
    if (gate >= args.n_gates)
        return;
    const qs_angles_view angles = VIEW_ROW(GLOBAL_ITEM % args.rows);
    stored_gate stored;
    stored.u = qs_angles_prepare(&angles, gate);
    ((QS_GLOBAL stored_gate *)(scratch + args.gates))[GLOBAL_ITEM] = stored;
}

/* An item for each trained gate of each row. */
QS_ENTRY void qs_finish(QS_BUFFERS, qs_angles_arguments args) {
    const unsigned gate = GLOBAL_ITEM / args.rows, row = GLOBAL_ITEM % args.rows;
    if (gate >= args.n_trained)
        return;
    const qs_angles_view angles = VIEW_ROW(row);
    const unsigned first = QS_AXES * gate * args.rows + row;
    qs_overlaps sums;
    sums.x = add_parts(scratch + args.sums, first, args.parts);
    sums.y = add_parts(scratch + args.sums, first + args.rows, args.parts);
    sums.z = add_parts(scratch + args.sums, first + 2 * args.rows, args.parts);
    qs_angles_finish(&angles, gate, sums);
}

/* An item for each row. */
QS_ENTRY void qs_unwind(QS_BUFFERS, qs_angles_arguments args) {
    if (GLOBAL_ITEM >= args.rows)
        return;
    const qs_angles_view angles = VIEW_ROW(GLOBAL_ITEM);
    qs_angles_unwind(&angles);
}

/* An item for each gradient of each row, in the order that they are written. */
QS_ENTRY void qs_row_grads(QS_BUFFERS, qs_angles_arguments args) {
    const unsigned row = GLOBAL_ITEM / args.n_sources;
    const unsigned source = args.first_source + GLOBAL_ITEM % args.n_sources;
    if (row >= args.rows)
        return;
    const qs_angles_view angles = VIEW_ROW(row);
    const real gradient = qs_angles_gradient(&angles, source);
    if (source < args.n_inputs)
        input_grads[row * args.n_inputs + source] = gradient;
    else
        weight_grads[row * args.n_weights + source - args.n_inputs] = gradient;
}
