#include "split/rank.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

/* For each launcher, the environment variables that hold the local rank and the number of local
 * ranks. One launcher may run inside another, as torchrun does inside srun, so the innermost comes
 * first. */
static const struct {
    const char *rank, *size;
} launchers[] = {
    {"LOCAL_RANK", NULL}, /* torchrun, whose lone rank also keeps to one GPU */
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"}, /* Open MPI */
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},   /* MVAPICH2 */
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_LOCAL_SIZE"},   /* MVAPICH 3 and later */
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},                       /* MPICH and Intel MPI */
    {"PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},                     /* Cray's mpiexec */
};

static bool read_number(const char *name, unsigned long *number) {
    const char *text = name ? getenv(name) : NULL;
    if (!text || !*text || text[strspn(text, "0123456789")])
        return false;
    *number = strtoul(text, NULL, 10);
    return true;
}

/* srun lists its step's tasks node by node: "2(x3),1" is three nodes with two tasks and then a node
 * with one. A batch script has a SLURM_LOCALID of 0 but no such list, and it is a single process
 * however many tasks its job has asked for. */
static unsigned long slurm_tasks_on_this_node(void) {
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    unsigned long node = 0;
    (void)read_number("SLURM_NODEID", &node);
    while (list) {
        char *end = NULL;
        const unsigned long tasks = strtoul(list, &end, 10);
        const unsigned long nodes = strncmp(end, "(x", 2) == 0 ? strtoul(end + 2, NULL, 10) : 1;
        if (node < nodes)
            return tasks;
        node -= nodes;
        list = strchr(end, ',');
        list = list ? list + 1 : NULL;
    }
    return 1;
}

bool qs_local_rank(unsigned long *rank) {
    for (size_t i = 0; i < QS_COUNT(launchers); i++) {
        unsigned long size = 0;
        if (read_number(launchers[i].rank, rank))
            return !read_number(launchers[i].size, &size) || size > 1;
    }
    return read_number("SLURM_LOCALID", rank) && (*rank > 0 || slurm_tasks_on_this_node() > 1);
}
