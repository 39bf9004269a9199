/* The command line, parsed. */
#ifndef QS_CLI_ARGUMENTS_H
#define QS_CLI_ARGUMENTS_H

#include "failure.h"

typedef enum cli_option {
    CLI_HELP = 1 << 0,
    CLI_VERSION = 1 << 1,
    CLI_JSON = 1 << 2,
    CLI_ROWS = 1 << 3,
    CLI_DEVICES = 1 << 4,
    CLI_MAX_WORKERS = 1 << 5,
    CLI_PRECISION = 1 << 6,
    CLI_MAX_MEMORY = 1 << 7
} cli_option;

/* The strings belong to argv. The value of an option that was not given is zero. */
typedef struct cli_arguments {
    const char *command; /* the first word that is not an option, or NULL */
    char **operands;     /* the words after it */
    size_t n_operands;

    unsigned given; /* a set of cli_option */
    size_t rows;
    qs_options simulator;
    qs_precision precision;
} cli_arguments;

/* Options may stand before or after the other words. Call it once: getopt keeps state. */
cli_status cli_arguments_parse(int argc, char **argv, cli_arguments *out);

/* Refuses options outside the set `options`, and more than `max_operands` operands. */
cli_status cli_arguments_allow(const cli_arguments *args, unsigned options, size_t max_operands);

/* Whether `text` is a whole number from `min` to `max`, in decimal digits alone. */
bool cli_parse_count(const char *text, size_t min, size_t max, size_t *out);

/* "f32" or "f64". */
const char *cli_precision_name(qs_precision precision);

#endif
