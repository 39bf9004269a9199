/* The local rank, from the variables that each launcher sets. */
#include "split/rank.h"
#include "support/expect.h"

#include <stdlib.h>

enum { NO_RANK = -1 };

#define expect_rank(expected, ...) expect_rank_at(__LINE__, expected, WORDS(__VA_ARGS__))

static void expect_rank_at(int line, long expected, const char *const *variables) {
    assert_int_equal(clearenv(), 0);
    for (; *variables; variables++)
        assert_int_equal(putenv((char *)*variables), 0);
    unsigned long rank = 0;
    const long actual = qs_local_rank(&rank) ? (long)rank : NO_RANK;
    expect(actual == expected, "line %d: the rank is %ld, not %ld", line, actual, expected);
}

TEST(each_launcher_gives_its_rank) {
    expect_rank(0, "LOCAL_RANK=0");
    expect_rank(0, "OMPI_COMM_WORLD_LOCAL_RANK=0", "OMPI_COMM_WORLD_LOCAL_SIZE=4");
    expect_rank(3, "OMPI_COMM_WORLD_LOCAL_RANK=3");
    expect_rank(1, "MV2_COMM_WORLD_LOCAL_RANK=1", "MV2_COMM_WORLD_LOCAL_SIZE=2");
    expect_rank(2, "MVP_COMM_WORLD_LOCAL_RANK=2");
    expect_rank(5, "MPI_LOCALRANKID=5", "MPI_LOCALNRANKS=8");
    expect_rank(1, "PALS_LOCAL_RANKID=1");
    expect_rank(2, "SLURM_LOCALID=2");
    expect_rank(0, "SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=4");
}

TEST(a_process_that_is_alone_on_its_machine_has_no_rank) {
    expect_rank(NO_RANK, "HOME=/");
    expect_rank(NO_RANK, "OMPI_COMM_WORLD_LOCAL_RANK=0", "OMPI_COMM_WORLD_LOCAL_SIZE=1");
    expect_rank(NO_RANK, "MPI_LOCALRANKID=0", "MPI_LOCALNRANKS=1");
    expect_rank(NO_RANK, "SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=1");
    expect_rank(NO_RANK, "SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=1(x4)", "SLURM_NODEID=3");
}

TEST(a_batch_script_is_not_one_of_its_jobs_tasks) {
    expect_rank(NO_RANK, "SLURM_LOCALID=0", "SLURM_NTASKS=4", "SLURM_TASKS_PER_NODE=4");
}

TEST(each_node_of_a_step_has_its_own_number_of_tasks) {
    const char *const list = "SLURM_STEP_TASKS_PER_NODE=2(x3),1,12";
    expect_rank(0, "SLURM_LOCALID=0", list, "SLURM_NODEID=2");
    expect_rank(NO_RANK, "SLURM_LOCALID=0", list, "SLURM_NODEID=3");
    expect_rank(0, "SLURM_LOCALID=0", list, "SLURM_NODEID=4");
    expect_rank(NO_RANK, "SLURM_LOCALID=0", list, "SLURM_NODEID=5");
}

TEST(the_innermost_launcher_decides) {
    expect_rank(3, "SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=1", "LOCAL_RANK=3");
    expect_rank(2, "SLURM_LOCALID=0", "OMPI_COMM_WORLD_LOCAL_RANK=2");
    expect_rank(1, "MPI_LOCALRANKID=0", "MPI_LOCALNRANKS=1", "LOCAL_RANK=1");
}

TEST(a_value_that_is_no_number_counts_as_unset) {
    expect_rank(NO_RANK, "LOCAL_RANK=");
    expect_rank(2, "LOCAL_RANK=-1", "SLURM_LOCALID=2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launcher_gives_its_rank),
        cmocka_unit_test(a_process_that_is_alone_on_its_machine_has_no_rank),
        cmocka_unit_test(a_batch_script_is_not_one_of_its_jobs_tasks),
        cmocka_unit_test(each_node_of_a_step_has_its_own_number_of_tasks),
        cmocka_unit_test(the_innermost_launcher_decides),
        cmocka_unit_test(a_value_that_is_no_number_counts_as_unset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
