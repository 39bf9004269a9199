/* The work queue and the division of rows, with made-up devices on a made-up clock. */
#include "split/shares.h"
#include "split/work_queue.h"
#include "support/expect.h"
#include "support/rng.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_DEVICES = 4, ROWS = 1000003 };

typedef struct device {
    double speed, guess; /* in rows per second */
    size_t fails_at;     /* the claim, counted from 1, that the device hands back */
    qs_consumer consumer;
    qs_range claim;
    double free_at;
    size_t claims;
} device;

/* Runs one round in which each device has one claim at a time, and returns when the last ends. */
static double play(qs_work_queue *work_queue, device *devices, size_t count, unsigned char *done) {
    qs_consumer *consumers[MAX_DEVICES];
    for (size_t i = 0; i < count; i++) {
        devices[i].consumer =
            (qs_consumer){.rate = devices[i].guess, .grain = 16, .assigned = 1000};
        consumers[i] = &devices[i].consumer;
    }
    qs_work_queue_assign(work_queue, consumers, count, 0);
    for (double now = 0;;) {
        device *next = NULL;
        for (device *d = devices; d < devices + count; d++)
            if (d->consumer.active && (!next || d->free_at < next->free_at))
                next = d;
        if (!next)
            return now;
        now = next->free_at;
        for (size_t i = 0; i < next->claim.rows; i++)
            done[next->claim.first + i]++;
        if (next->claim.rows)
            qs_work_queue_complete(work_queue, &next->consumer, next->claim.rows, now);
        next->claim = qs_work_queue_claim(work_queue, &next->consumer, now);
        next->free_at = now + (double)next->claim.rows / next->speed;
        if (!next->claim.rows || ++next->claims == next->fails_at) {
            qs_work_queue_leave(work_queue, &next->consumer, &next->claim, 1);
            next->free_at = now;
        }
    }
}

static double run(device *devices, size_t count) {
    qs_work_queue *work_queue = allocate(1, sizeof *work_queue);
    unsigned char *done = allocate(ROWS, 1);
    work_queue->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    qs_work_queue_start(work_queue, ROWS);
    const double seconds = play(work_queue, devices, count, done);
    for (size_t row = 0; row < ROWS; row++)
        expect(done[row] == 1, "row %zu was done %d times", row, done[row]);
    assert_int_equal(work_queue->done, ROWS);
    free(done);
    free(work_queue);
    return seconds;
}

TEST(devices_finish_together_in_few_claims_however_wrong_the_guesses) {
    rng r = {7};
    for (int round = 0; round < 40; round++) {
        device devices[MAX_DEVICES] = {{0}};
        const size_t count = 2 + rng_below(&r, MAX_DEVICES - 1);
        double total = 0;
        for (size_t i = 0; i < count; i++) {
            devices[i].speed = 1e6 * pow(10, rng_between(&r, -1, 0));
            devices[i].guess = devices[i].speed * pow(10, rng_between(&r, -1, 1));
            total += devices[i].speed;
        }
        const double share_of_best = ROWS / total / run(devices, count);
        expect(share_of_best > 0.98, "round %d reaches %g of the sum of rates", round,
               share_of_best);
        for (size_t i = 0; i < count; i++)
            assert_in_range(devices[i].claims, 2, 60);
    }
}

TEST(rows_that_come_back_are_done_once_by_the_others) {
    for (size_t claim = 1; claim <= 4; claim++) {
        device devices[] = {{.speed = 1e6, .guess = 1e6, .fails_at = claim},
                            {.speed = 1e5, .guess = 1e5},
                            {.speed = 5e5, .guess = 5e5, .fails_at = 5 - claim}};
        run(devices, COUNT(devices));
        assert_int_equal(devices[0].claims, claim);
        assert_true(devices[1].consumer.done > ROWS / 2);
    }
}

static void expect_parts(size_t rows, const double *weights, const size_t *expected) {
    size_t parts[3];
    qs_apportion(rows, weights, 3, parts);
    assert_memory_equal(parts, expected, sizeof parts);
}

TEST(rows_follow_the_weights_and_nobody_goes_without) {
    expect_parts(100, (double[]){3, 1, 1}, (size_t[]){60, 20, 20});
    expect_parts(10, (double[]){1, 1, 1}, (size_t[]){4, 3, 3});
    expect_parts(10, (double[]){1, 1e9, 1}, (size_t[]){1, 8, 1});
    expect_parts(3, (double[]){1, 1e9, 1}, (size_t[]){1, 1, 1});
    expect_parts(2, (double[]){1, 1, 1}, (size_t[]){1, 1, 0});
    expect_parts(1, (double[]){1, 5, 1}, (size_t[]){0, 1, 0});
    expect_parts(0, (double[]){1, 5, 1}, (size_t[]){0, 0, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_finish_together_in_few_claims_however_wrong_the_guesses),
        cmocka_unit_test(rows_that_come_back_are_done_once_by_the_others),
        cmocka_unit_test(rows_follow_the_weights_and_nobody_goes_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
