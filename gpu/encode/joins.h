/* Joins the diagonal matrices of neighbouring rotation blocks, which are a third of their
 * arithmetic. In the order of a sweep, a block has an opening diagonal, its shears, and a closing
 * diagonal. One block's closing diagonal and the next one's opening diagonal always multiply into a
 * single table. Blocks that commute with each other form a layer, which needs no diagonal between
 * its shears at all: one table has all the opening diagonals of a layer, and all the closing ones
 * of the layer before it.
 *
 * In a wide circuit such a table would depend on the tile, so a layer there is a single block. */
#ifndef QS_GPU_ENCODE_JOINS_H
#define QS_GPU_ENCODE_JOINS_H

#include "gpu/encode/emitter.h"

/* Rewrites the instructions of the sweep that the emitter is writing. */
qs_status qs_gpu_join_diagonals(qs_gpu_emitter *emitter, bool backward);

#endif
