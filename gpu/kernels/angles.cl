/* The kernels that run an angle program, shared or per-row: one for the prepare part of a call,
 * which prepare.cl continues, and three for the finish part. kernel/angle_math.h has the
 * arithmetic. Neighbouring work-items take neighbouring rows. */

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

/* One of the things, such as quaternions, that each row has. */
typedef struct row_item {
    unsigned row, number;
} row_item;

/* Deals `count` things of each row to the work-items, for `band` rows at a time: first thing 0 of
 * those rows, then thing 1, and so on. The scratch has the rows side by side and the call's arrays
 * have the things side by side, so a work-group uses whole cache lines of both. */
QS_INLINE row_item find_row_item(unsigned item, unsigned rows, unsigned count, unsigned band) {
    const unsigned bands = item / band / count, first = bands * band;
    row_item found = {first + item % band, item / band - bands * count};
    if (rows - first < band) {
        const unsigned rest = item - first * count;
        found.number = rest / (rows - first);
        found.row = first + rest % (rows - first);
    }
    return found;
}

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

/* Gives this work-item's angle program, and returns its number among that program's work-items. */
QS_INLINE unsigned find_program(qs_both_angles_arguments both, qs_angles_arguments *args) {
    if (GROUP < both.shared_groups) {
        *args = both.shared;
        return GLOBAL_ITEM;
    }
    *args = both.per_row;
    return GLOBAL_ITEM - both.shared_groups * GROUP_SIZE;
}

/* Turns generator overlaps into edges, with one work-item for each trained quaternion of each
 * row. */
QS_ENTRY void qs_finish(QS_BUFFERS, qs_both_angles_arguments both) {
    qs_angles_arguments args;
    const unsigned item = find_program(both, &args);
    if (item >= args.rows * args.n_trained)
        return;
    const row_item own = find_row_item(item, args.rows, args.n_trained, 32);
    const qs_angles_view angles = VIEW_ROW(own.row);
    const unsigned first = QS_AXES * own.number * args.rows + own.row;
    qs_overlaps overlaps;
    overlaps.x = add_parts(scratch + args.overlaps, first, args.parts);
    overlaps.y = add_parts(scratch + args.overlaps, first + args.rows, args.parts);
    overlaps.z = add_parts(scratch + args.overlaps, first + 2 * args.rows, args.parts);
    qs_angles_finish(&angles, own.number, overlaps);
}

/* Takes the gradients back through the nodes, with one work-item for each row. */
QS_ENTRY void qs_unwind(QS_BUFFERS, qs_angles_arguments args) {
    if (GLOBAL_ITEM >= args.rows)
        return;
    const qs_angles_view angles = VIEW_ROW(GLOBAL_ITEM);
    qs_angles_unwind(&angles);
}

/* One work-item writes the gradient of one input or per-row weight. */
QS_ENTRY void qs_row_grads(QS_BUFFERS, qs_angles_arguments args) {
    if (GLOBAL_ITEM >= args.rows * args.n_sources)
        return;
    const row_item own = find_row_item(GLOBAL_ITEM, args.rows, args.n_sources, 8);
    const unsigned row = own.row, source = args.first_source + own.number;
    const qs_angles_view angles = VIEW_ROW(row);
    const real gradient = qs_angles_gradient(&angles, source);
    if (source < args.n_inputs)
        input_grads[row * args.n_inputs + source] = gradient;
    else
        weight_grads[row * args.n_weights + source - args.n_inputs] = gradient;
}
