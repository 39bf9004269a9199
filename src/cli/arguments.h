/* The command line, parsed. */
#ifndef QS_CLI_ARGUMENTS_H
#define QS_CLI_ARGUMENTS_H

#include "table/table.h"

typedef enum cli_option {
    CLI_HELP = 1 << 0,
    CLI_VERSION = 1 << 1,
    CLI_JSON = 1 << 2,
    CLI_ROWS = 1 << 3,
    CLI_DEVICES = 1 << 4,
    CLI_MAX_WORKERS = 1 << 5,
    CLI_PRECISION = 1 << 6,
    CLI_MAX_MEMORY = 1 << 7,
    CLI_WEIGHTS = 1 << 8,
    CLI_OUTPUT_FILE = 1 << 9,
    CLI_EXPVAL = 1 << 10,
    CLI_PROBS = 1 << 11,
    CLI_STATE = 1 << 12,
    CLI_SHOTS = 1 << 13,
    CLI_SEED = 1 << 14,
    CLI_INPUTS = 1 << 15,
    CLI_COLUMNS = 1 << 16,
    CLI_KEEP = 1 << 17,
    CLI_VERBOSE = 1 << 18,
    CLI_ENCODING = 1 << 19,
    CLI_HEADER = 1 << 20
} cli_option;

/* One --expval or --probs option. */
typedef struct cli_output {
    const char *paulis; /* NULL for --probs */
    unsigned wires[QS_MAX_WIRES];
    unsigned n_wires; /* 0 stands for the circuit's measured bits */
} cli_output;

/* The strings belong to argv. The value of an option that was not given is zero. */
typedef struct cli_arguments {
    const char *command; /* the first word that is not an option, or NULL */
    char **operands;     /* the words after it */
    size_t n_operands;

    unsigned given; /* a set of cli_option */
    size_t rows;
    qs_options simulator;
    qs_precision precision;

    const char *weights_file, *output_file;
    cli_output *outputs; /* in the order given */
    size_t n_outputs;
    size_t shots, seed;
    cli_names inputs, columns, keep;
    const char *encoding;
    cli_header header;
} cli_arguments;

/* Options may stand before or after the other words. Call this only once, because getopt keeps
 * state. Release `out` whether or not the call succeeds. */
cli_status cli_arguments_parse(int argc, char **argv, cli_arguments *out);
void cli_arguments_release(cli_arguments *args);

/* Refuses options outside the set `options`, and more than `max_operands` operands. */
cli_status cli_arguments_allow(const cli_arguments *args, unsigned options, size_t max_operands);

/* Whether `text` is a whole number from `min` to `max`, in decimal digits alone. */
bool cli_parse_count(const char *text, size_t min, size_t max, size_t *out);

/* Returns "f32" or "f64". */
const char *cli_precision_name(qs_precision precision);

#endif
