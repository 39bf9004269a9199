/* Starting the installed drivers must not change the program's signal handlers, signal mask or
 * alternate stack. A driver starts once in a process, so the tests depend on their order. */
#include "base/signals.h"
#include "support/check.h"
#include "support/expect.h"
#include "support/stock.h"
#include "support/target.h"

static volatile sig_atomic_t warnings, later_warnings;

static void count_warning(int number) {
    (void)number;
    warnings++;
}

static void count_later_warning(int number) {
    (void)number;
    later_warnings++;
}

static void install(int number, void (*handler)(int)) {
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    assert_int_equal(sigaction(number, &action, NULL), 0);
}

static void expect_unchanged(const qs_signals *before, const char *where) {
    enum { FLAGS = SA_RESTART | SA_SIGINFO | SA_ONSTACK | SA_NODEFER };
    qs_signals now;
    qs_signals_save(&now);
    for (int number = 1; number < NSIG; number++) {
        const struct sigaction *old = &before->actions[number], *new = &now.actions[number];
        expect(old->sa_handler == new->sa_handler && !((old->sa_flags ^ new->sa_flags) & FLAGS),
               "%s: signal %d has another handler", where, number);
        expect(sigismember(&before->mask, number) == sigismember(&now.mask, number),
               "%s: signal %d has changed in the mask", where, number);
    }
    expect(before->alternate_stack.ss_sp == now.alternate_stack.ss_sp &&
               before->alternate_stack.ss_flags == now.alternate_stack.ss_flags,
           "%s: the thread has another alternate stack", where);
}

TEST(listing_the_devices_changes_nothing) {
    sigset_t blocked;
    assert_int_equal(sigemptyset(&blocked) | sigaddset(&blocked, SIGHUP), 0);
    assert_int_equal(pthread_sigmask(SIG_BLOCK, &blocked, NULL), 0);
    install(SIGUSR1, count_warning);
    qs_signals before;
    qs_signals_save(&before);
    for (size_t i = 0; qs_backend_name(i); i++) {
        size_t count = 0;
        (void)qs_backend_devices(qs_backend_name(i), NULL, 0, &count, NULL);
        expect_unchanged(&before, qs_backend_name(i));
    }
    assert_int_equal(raise(SIGUSR1), 0);
    assert_int_equal(warnings, 1);
}

TEST(a_handler_installed_between_two_calls_outlasts_opening_and_building) {
    model *m = stock_classifier(3, 1);
    sample *s = sample_new(m, (shape){.rows = 5}, QS_FLOAT32);
    install(SIGUSR1, count_later_warning);
    install(SIGTERM, count_later_warning);
    qs_signals before;
    qs_signals_save(&before);
    FOR_EACH_TARGET(t) {
        qs_simulator *simulator = simulator_on(t, m);
        check_call(simulator, s, BOTH_GRADS, t->name);
        qs_simulator_destroy(simulator);
        expect_unchanged(&before, t->name);
    }
    assert_int_equal(raise(SIGUSR1) | raise(SIGTERM), 0);
    assert_int_equal(later_warnings, 2);
    install(SIGTERM, SIG_DFL);
    sample_free(s);
    model_free(m);
}

/* Another thread may do this while a build takes its seconds. */
TEST(a_handler_that_the_program_installs_during_a_drivers_call_stays) {
    qs_signals saved;
    qs_signals_save(&saved);
    install(SIGUSR2, count_warning);
    qs_signals_restore(&saved);
    warnings = 0;
    assert_int_equal(raise(SIGUSR2), 0);
    assert_int_equal(warnings, 1);
}

TEST(a_deferred_signal_comes_once_the_handlers_are_restored) {
    install(SIGUSR1, count_warning);
    warnings = 0;
    qs_signals saved;
    qs_signals_save(&saved);
    qs_signals_defer(&saved);
    assert_int_equal(raise(SIGUSR1), 0);
    assert_int_equal(warnings, 0);
    qs_signals_restore(&saved);
    assert_int_equal(warnings, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listing_the_devices_changes_nothing),
        cmocka_unit_test(a_handler_installed_between_two_calls_outlasts_opening_and_building),
        cmocka_unit_test(a_handler_that_the_program_installs_during_a_drivers_call_stays),
        cmocka_unit_test(a_deferred_signal_comes_once_the_handlers_are_restored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
