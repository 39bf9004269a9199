/* Many callers on the cpu, for ThreadSanitizer to watch. Each device has one thread and no driver
 * is loaded, since neither OpenMP's library nor the drivers are instrumented. */
#include "support/expect.h"
#include "support/threaded.h"

static threaded_setup eight_on(const char *devices) {
    return (threaded_setup){
        .threads = 8, .options = {.devices = devices, .max_workers = 1}, .float64 = true};
}

/* This runs first, so that the threads also race to find the devices. */
TEST(eight_callers_make_simulators_of_their_own) {
    threaded_setup c = eight_on("cpu,cpu,cpu");
    c.own_simulators = true;
    threaded_check(c);
}

TEST(eight_callers_share_three_devices) {
    threaded_check(eight_on("cpu,cpu,cpu"));
}

TEST(eight_callers_share_one_device) {
    threaded_check(eight_on("cpu"));
}

TEST(eight_callers_have_fixed_shares) {
    threaded_check(eight_on("cpu=1,cpu=2,cpu=3"));
}

TEST(eight_callers_take_turns_under_a_cap) {
    threaded_setup c = eight_on("cpu,cpu,cpu");
    c.options.max_memory = 1 << 20;
    threaded_check(c);
}

TEST(eight_callers_are_under_way_at_once) {
    const threaded_setup c = eight_on("cpu,cpu,cpu");
    threaded_check_overlap(&c.options, c.threads);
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
