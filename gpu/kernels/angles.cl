/* The kernels that run an angle program, shared or per-row: two for the prepare part of a call, and
 * three for the finish part. kernel/angle_math.h has the arithmetic. Neighbouring work-items take
 * neighbouring rows, except in qs_row_grads. */

/* A quaternion in the scratch, aligned so that it loads in 16-byte accesses. */
typedef struct __attribute__((aligned(16))) stored_quaternion {
    qs_quaternion u;
} stored_quaternion;

QS_INLINE qs_angles_view view_row(QS_GLOBAL const unsigned *constants, QS_GLOBAL const real *inputs,
                                  QS_GLOBAL const real *weights, QS_GLOBAL real *scratch,
                                  qs_angles_arguments args, unsigned row) {
    qs_angles_view angles;
    angles.nodes = CONSTANTS(qs_angle_node, constants, args.nodes);
    angles.factors = CONSTANTS(qs_angle_factor, constants, args.factors);
    angles.first_factor = constants + args.first_factor;
    angles.first_edge = constants + args.first_edge;
    angles.numbers = CONSTANTS(real, constants, args.numbers);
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

#define VIEW_ROW(row) view_row(constants, inputs, weights, scratch, args, row)

/* Returns the sum of sums[index * parts + part] over all parts. */
QS_INLINE real add_parts(QS_GLOBAL const real *sums, unsigned index, unsigned parts) {
    real sum = 0;
    for (unsigned part = 0; part < parts; part++)
        sum += sums[index * parts + part];
    return sum;
}

/* Computes the values of the nodes, with one work-item for each row. */
QS_ENTRY void qs_evaluate(QS_BUFFERS, qs_angles_arguments args) {
    if (GLOBAL_ITEM >= args.rows)
        return;
    const qs_angles_view angles = VIEW_ROW(GLOBAL_ITEM);
    qs_angles_evaluate(&angles);
}

/* One work-item computes one quaternion of one row. */
QS_ENTRY void qs_prepare(QS_BUFFERS, qs_angles_arguments args) {
    const unsigned number = GLOBAL_ITEM / args.rows;
    if (number >= args.n_quaternions)
        return;
    const qs_angles_view angles = VIEW_ROW(GLOBAL_ITEM % args.rows);
    stored_quaternion stored;
    stored.u = qs_angles_prepare(&angles, number);
    ((QS_GLOBAL stored_quaternion *)(scratch + args.quaternions))[GLOBAL_ITEM] = stored;
}

/* Turns generator overlaps into edges, with one work-item for each trained quaternion of each
 * row. */
QS_ENTRY void qs_finish(QS_BUFFERS, qs_angles_arguments args) {
    const unsigned number = GLOBAL_ITEM / args.rows, row = GLOBAL_ITEM % args.rows;
    if (number >= args.n_trained)
        return;
    const qs_angles_view angles = VIEW_ROW(row);
    const unsigned first = QS_AXES * number * args.rows + row;
    qs_overlaps overlaps;
    overlaps.x = add_parts(scratch + args.overlaps, first, args.parts);
    overlaps.y = add_parts(scratch + args.overlaps, first + args.rows, args.parts);
    overlaps.z = add_parts(scratch + args.overlaps, first + 2 * args.rows, args.parts);
    qs_angles_finish(&angles, number, overlaps);
}

/* Takes the gradients back through the nodes, with one work-item for each row. */
QS_ENTRY void qs_unwind(QS_BUFFERS, qs_angles_arguments args) {
    if (GLOBAL_ITEM >= args.rows)
        return;
    const qs_angles_view angles = VIEW_ROW(GLOBAL_ITEM);
    qs_angles_unwind(&angles);
}

/* One work-item writes the gradient of one input or per-row weight. Neighbouring work-items write
 * neighbouring elements. */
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
