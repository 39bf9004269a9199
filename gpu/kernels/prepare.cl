/* Computes the quaternions of both angle programs, and factors the rotation blocks. All of that is
 * one launch, because a call on few rows pays for each launch about as much as for its work.
 *
 * Each block has a work-item for each register, and these come first among the shared program's.
 * Work-item j of a block computes the quaternion of register bit j % 4 for itself, and takes the
 * other three from its neighbours. Every later work-item stores one quaternion of one row. */
QS_ENTRY void qs_prepare(QS_BUFFERS, qs_prepare_arguments all) {
    qs_angles_arguments args;
    const unsigned item = find_program(all.angles, &args);
    const unsigned block_items =
        GROUP < all.angles.shared_groups ? all.blocks.count * REGISTERS : 0;
    const bool factors = item < block_items;
    row_item own = {0, QS_NONE};
    if (factors)
        own.number = constants[all.blocks.quaternions + item / REGISTERS * QS_REGISTER_BITS +
                               item % QS_REGISTER_BITS];
    else if (item - block_items < args.rows * args.n_quaternions)
        own = find_row_item(item - block_items, args.rows, args.n_quaternions, 32);

    stored_quaternion stored = {{1, 0, 0, 0}};
    if (own.number != QS_NONE) {
        const qs_angles_view angles = VIEW_ROW(own.row);
        QS_GLOBAL stored_quaternion *to =
            (QS_GLOBAL stored_quaternion *)(scratch + args.quaternions);
        stored.u = qs_angles_prepare(&angles, own.number);
        if (!factors)
            to[own.number * args.rows + own.row] = stored;
    }
#if QS_REGISTER_BITS == 4
    QS_SHARED block_part parts[GROUP_SIZE];
    RETURN_UNLESS(block_items);
    if (factors)
        parts[ITEM] = find_block_part(stored.u);
    group_barrier();
    if (factors)
        store_block(scratch, item / REGISTERS, item % REGISTERS,
                    parts + (ITEM - ITEM % QS_REGISTER_BITS));
#endif
}
