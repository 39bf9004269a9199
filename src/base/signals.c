#include "base/signals.h"

#include "base/array.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

/* The load addresses of the executable and of the libraries that came before any driver. A handler
 * in one of those is the program's, and a handler in any other library counts as a driver's. So
 * does one in LLVM, which the program may have loaded already for OpenGL. */
static struct {
    uintptr_t items[4096];
    size_t count;
} program_objects;

/* The listing stops once this returns nonzero. */
static int add_program_object(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    if (!strstr(object->dlpi_name, "libLLVM"))
        program_objects.items[program_objects.count++] = object->dlpi_addr;
    return program_objects.count == QS_COUNT(program_objects.items);
}

static void list_program_objects(void) {
    (void)dl_iterate_phdr(add_program_object, NULL);
}

static bool has_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool has_drivers_handler(const struct sigaction *action) {
    Dl_info symbol;
    struct link_map *object = NULL;
    if (!has_handler(action) || !dladdr1(__extension__(void *) action->sa_handler, &symbol,
                                         (void **)&object, RTLD_DL_LINKMAP))
        return false;
    for (size_t i = 0; i < program_objects.count; i++)
        if (program_objects.items[i] == object->l_addr)
            return false;
    return true;
}

void qs_signals_save(qs_signals *saved) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, list_program_objects);
    *saved = (qs_signals){0};
    for (int number = 1; number < NSIG; number++)
        (void)sigaction(number, NULL, &saved->actions[number]);
    (void)pthread_sigmask(SIG_SETMASK, NULL, &saved->mask);
    (void)sigaltstack(NULL, &saved->alternate_stack);
}

void qs_signals_defer(const qs_signals *saved) {
    /* A fault cannot wait: if its signal is blocked, the process ends without its handler. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t handled;
    (void)sigemptyset(&handled);
    for (int number = 1; number < NSIG; number++)
        if (has_handler(&saved->actions[number]))
            (void)sigaddset(&handled, number);
    for (size_t i = 0; i < QS_COUNT(faults); i++)
        (void)sigdelset(&handled, faults[i]);
    (void)pthread_sigmask(SIG_BLOCK, &handled, NULL);
}

void qs_signals_restore(const qs_signals *saved) {
    for (int number = 1; number < NSIG; number++) {
        struct sigaction now;
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != saved->actions[number].sa_handler && has_drivers_handler(&now))
            (void)sigaction(number, &saved->actions[number], NULL);
    }
    (void)sigaltstack(&saved->alternate_stack, NULL);
    (void)pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}
