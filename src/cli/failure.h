/* The command's exit statuses, and its messages on standard error.
 *
 * A function that returns a cli_status other than CLI_OK has already printed the reason. */
#ifndef QS_CLI_FAILURE_H
#define QS_CLI_FAILURE_H

#include <qshard.h>

typedef enum cli_status {
    CLI_OK = 0,
    CLI_FAILED = 1,    /* bad input or a failed device */
    CLI_WRONG_CALL = 2 /* arguments that the command does not take */
} cli_status;

/* Prints "qshard: " and one line. */
__attribute__((format(printf, 1, 2))) void cli_say(const char *format, ...);

/* Shows a status line on a terminal, in place of the previous one. An empty `line`, or any message
 * from cli_say, erases it. */
void cli_show_status(const char *line);

/* Each of these prints its message and evaluates to a status. They are macros so that the static
 * analyser can see which status. */
#define CLI_FAIL(...) (cli_say(__VA_ARGS__), CLI_FAILED)
#define CLI_REFUSE(...) (cli_say(__VA_ARGS__), CLI_WRONG_CALL)

#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        const cli_status tried = (call);                                                           \
        if (tried != CLI_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* Converts the library's status to the command's, and prints the library's message on failure. */
static inline cli_status cli_check(qs_status status, const qs_error *err) {
    return status == QS_OK ? CLI_OK : CLI_FAIL("%s", err->message);
}

#endif
