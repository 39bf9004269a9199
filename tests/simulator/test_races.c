/* Many callers on the cpu, for ThreadSanitizer to watch. Each device has one thread and no driver
 * is loaded, since neither OpenMP's library nor the drivers are instrumented. */
#include "support/crowd.h"
#include "support/expect.h"

static crowd eight_on(const char *devices) {
    return (crowd){
        .threads = 8, .options = {.devices = devices, .max_workers = 1}, .float64 = true};
}

/* This runs first, so that the threads also race to find the devices. */
TEST(eight_callers_make_simulators_of_their_own) {
    crowd c = eight_on("cpu,cpu,cpu");
    c.own_simulators = true;
    crowd_check(c);
}

TEST(eight_callers_share_three_devices) {
    crowd_check(eight_on("cpu,cpu,cpu"));
}

TEST(eight_callers_share_one_device) {
    crowd_check(eight_on("cpu"));
}

TEST(eight_callers_have_fixed_shares) {
    crowd_check(eight_on("cpu=1,cpu=2,cpu=3"));
}

TEST(eight_callers_take_turns_under_a_cap) {
    crowd c = eight_on("cpu,cpu,cpu");
    c.options.max_memory = 1 << 20;
    crowd_check(c);
}

TEST(eight_callers_are_under_way_at_once) {
    const crowd c = eight_on("cpu,cpu,cpu");
    crowd_check_overlap(&c.options, c.threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eight_callers_make_simulators_of_their_own),
        cmocka_unit_test(eight_callers_share_three_devices),
        cmocka_unit_test(eight_callers_share_one_device),
        cmocka_unit_test(eight_callers_have_fixed_shares),
        cmocka_unit_test(eight_callers_take_turns_under_a_cap),
        cmocka_unit_test(eight_callers_are_under_way_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
