/* Reads the local rank: the number of this process among those that a launcher has started on this
 * machine. */
#ifndef QS_SPLIT_RANK_H
#define QS_SPLIT_RANK_H

#include <stdbool.h>

/* Gives the local rank under torchrun, MPI or Slurm. False if there is no launcher, or if MPI or
 * Slurm has started no other process on this machine, which leaves all of its GPUs to this one. */
bool qs_local_rank(unsigned long *rank);

#endif
