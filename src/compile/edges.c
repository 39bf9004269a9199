#include "compile/edges.h"

/* Gives operand number i of an angle program, or NULL past the last. Those of the factors come
 * first, then those of the amplitudes and of the entries, then those of the nodes. */
static qs_operand *operand_at(qs_angle_program *angles, size_t i) {
    if (i < angles->factors.count)
        return &angles->factors.items[i].half_angle;
    i -= angles->factors.count;
    if (i < angles->amplitudes.count)
        return &angles->amplitudes.items[i];
    i -= angles->amplitudes.count;
    if (i < angles->entries.count)
        return &angles->entries.items[i];
    i -= angles->entries.count;
    if (i >= 2 * angles->nodes.count)
        return NULL;
    return i % 2 ? &angles->nodes.items[i / 2].b : &angles->nodes.items[i / 2].a;
}

/* This is a counting sort of the operands by their source. */
qs_status qs_number_edges(qs_angle_program *angles, size_t n_sources, qs_error *err) {
    while (angles->first_edge.count <= n_sources)
        QS_TRY(qs_array_push(&angles->first_edge, err, 0));
    uint32_t *first = angles->first_edge.items;
    qs_operand *operand = NULL;
    for (size_t i = 0; (operand = operand_at(angles, i)); i++)
        if (operand->edge != QS_NONE)
            first[operand->source]++;
    for (size_t s = 0; s <= n_sources; s++)
        first[s] = angles->n_edges += first[s];
    for (size_t i = 0; (operand = operand_at(angles, i)); i++)
        if (operand->edge != QS_NONE)
            operand->edge = --first[operand->source];
    return QS_OK;
}
