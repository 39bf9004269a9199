#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* getopt returns a long option's code plus this offset, so that it cannot equal a short option's
 * letter. */
enum { LONG_OPTION = UCHAR_MAX + 1 };

static const struct option known_options[] = {
    {"help", no_argument, NULL, LONG_OPTION + CLI_HELP},
    {"version", no_argument, NULL, LONG_OPTION + CLI_VERSION},
    {"json", no_argument, NULL, LONG_OPTION + CLI_JSON},
    {"rows", required_argument, NULL, LONG_OPTION + CLI_ROWS},
    {"devices", required_argument, NULL, LONG_OPTION + CLI_DEVICES},
    {"max-workers", required_argument, NULL, LONG_OPTION + CLI_MAX_WORKERS},
    {"max-memory", required_argument, NULL, LONG_OPTION + CLI_MAX_MEMORY},
    {"precision", required_argument, NULL, LONG_OPTION + CLI_PRECISION},
    {"weights", required_argument, NULL, LONG_OPTION + CLI_WEIGHTS},
    {"output", required_argument, NULL, LONG_OPTION + CLI_OUTPUT_FILE},
    {"expval", required_argument, NULL, LONG_OPTION + CLI_EXPVAL},
    {"probs", optional_argument, NULL, LONG_OPTION + CLI_PROBS},
    {"state", no_argument, NULL, LONG_OPTION + CLI_STATE},
    {"shots", required_argument, NULL, LONG_OPTION + CLI_SHOTS},
    {"seed", required_argument, NULL, LONG_OPTION + CLI_SEED},
    {"inputs", required_argument, NULL, LONG_OPTION + CLI_INPUTS},
    {"columns", required_argument, NULL, LONG_OPTION + CLI_COLUMNS},
    {"keep", required_argument, NULL, LONG_OPTION + CLI_KEEP},
    {"encoding", required_argument, NULL, LONG_OPTION + CLI_ENCODING},
    {"header", required_argument, NULL, LONG_OPTION + CLI_HEADER},
    {"verbose", no_argument, NULL, LONG_OPTION + CLI_VERBOSE},
    {0},
};

bool cli_parse_count(const char *text, size_t min, size_t max, size_t *out) {
    /* strtoumax would skip spaces, and wrap a negative number around. */
    if (!isdigit((unsigned char)text[0]))
        return false;
    char *end = NULL;
    errno = 0;
    uintmax_t value = strtoumax(text, &end, 10);
    if (errno != 0 || *end != '\0' || value < min || value > max)
        return false;
    *out = (size_t)value;
    return true;
}

const char *cli_precision_name(qs_precision precision) {
    return precision == QS_FLOAT32 ? "f32" : "f64";
}

static cli_status parse_positive(const char *option, const char *text, size_t max, size_t *out) {
    if (cli_parse_count(text, 1, max, out))
        return CLI_OK;
    return CLI_REFUSE("%s is '%s'; it takes a whole number from 1 to %zu", option, text, max);
}

/* Returns the bytes in a unit such as "MiB", or 0 if there is no such unit. */
static uintmax_t unit_bytes(const char *unit) {
    static const char prefixes[] = "KMGT";
    if (unit[0] == '\0' || strcasecmp(unit, "B") == 0)
        return 1;
    const char *prefix = strchr(prefixes, toupper((unsigned char)unit[0]));
    const char *rest = unit + 1;
    bool decimal = strcasecmp(rest, "B") == 0;
    if (!prefix || !(decimal || rest[0] == '\0' || strcasecmp(rest, "iB") == 0))
        return 0;
    uintmax_t bytes = 1;
    for (const char *at = prefixes; at <= prefix; at++)
        bytes *= decimal ? 1000 : 1024;
    return bytes;
}

static cli_status parse_size(const char *option, const char *text, size_t *out) {
    char *unit = NULL;
    errno = 0;
    uintmax_t count = isdigit((unsigned char)text[0]) ? strtoumax(text, &unit, 10) : 0;
    bool overflow = errno != 0;
    uintmax_t bytes = count > 0 ? unit_bytes(unit) : 0;
    if (bytes == 0)
        return CLI_REFUSE("%s is '%s'; it takes a whole number from 1, of bytes or with a unit, "
                          "as in 500MB, 512M or 2GiB",
                          option, text);
    if (overflow || count > SIZE_MAX / bytes)
        return CLI_REFUSE("%s is '%s'; it takes at most %zu bytes", option, text, SIZE_MAX);
    *out = (size_t)(count * bytes);
    return CLI_OK;
}

static cli_status parse_precision(const char *text, qs_precision *out) {
    *out = strcmp(text, cli_precision_name(QS_FLOAT32)) == 0 ? QS_FLOAT32 : QS_FLOAT64;
    if (strcmp(text, cli_precision_name(*out)) == 0)
        return CLI_OK;
    return CLI_REFUSE("--precision is '%s'; it takes f32 or f64", text);
}

static cli_status parse_header(const char *text, cli_header *out) {
    *out = strcmp(text, "yes") == 0 ? CLI_HEADER_YES : CLI_HEADER_NO;
    if (*out == CLI_HEADER_YES || strcmp(text, "no") == 0)
        return CLI_OK;
    return CLI_REFUSE("--header is '%s'; it takes yes or no", text);
}

static bool looks_like_wires(const char *word) {
    return word[strspn(word, "0123456789q, ")] == '\0' && strpbrk(word, "0123456789");
}

static cli_status parse_wires(const char *text, cli_output *output) {
    const char *at = text + strspn(text, ", ");
    do {
        at += *at == 'q';
        char *end = NULL;
        const uintmax_t wire = isdigit((unsigned char)*at) ? strtoumax(at, &end, 10) : UINTMAX_MAX;
        if (wire >= QS_NO_WIRE || output->n_wires == QS_MAX_WIRES)
            return CLI_REFUSE(
                "--probs is '%s'; it takes up to %d wires by their numbers, as in 1,0", text,
                QS_MAX_WIRES);
        output->wires[output->n_wires++] = (unsigned)wire;
        at = end + strspn(end, ", ");
    } while (*at);
    return CLI_OK;
}

static cli_status add_output(cli_option option, const char *value, cli_arguments *args) {
    cli_output *outputs = reallocarray(args->outputs, args->n_outputs + 1, sizeof *outputs);
    if (!outputs)
        return CLI_FAIL("no memory for the outputs");
    args->outputs = outputs;
    cli_output *output = &outputs[args->n_outputs++];
    *output = (cli_output){.paulis = option == CLI_EXPVAL ? value : NULL};
    return option == CLI_PROBS && value ? parse_wires(value, output) : CLI_OK;
}

static cli_status take_file(const char *option, const char *value, const char **out) {
    if (*out)
        return CLI_REFUSE("%s is given twice; it takes one file", option);
    if (*value == '\0')
        return CLI_REFUSE("%s needs the name of a file", option);
    *out = value;
    return CLI_OK;
}

static cli_status take_option(cli_option option, const char *value, cli_arguments *args) {
    args->given |= option;
    switch (option) {
    case CLI_WEIGHTS:
        return take_file("--weights", value, &args->weights_file);
    case CLI_OUTPUT_FILE:
        return take_file("-o", value, &args->output_file);
    case CLI_EXPVAL:
    case CLI_PROBS:
        return add_output(option, value, args);
    case CLI_SHOTS:
        return parse_positive("--shots", value, QS_MAX_SHOTS, &args->shots);
    case CLI_SEED:
        if (cli_parse_count(value, 0, SIZE_MAX, &args->seed))
            return CLI_OK;
        return CLI_REFUSE("--seed is '%s'; it takes a whole number from 0 to %zu", value, SIZE_MAX);
    case CLI_INPUTS:
        return cli_names_split(&args->inputs, value);
    case CLI_COLUMNS:
        return cli_names_split(&args->columns, value);
    case CLI_KEEP:
        return cli_names_split(&args->keep, value);
    case CLI_ENCODING:
        args->encoding = value;
        return CLI_OK;
    case CLI_HEADER:
        return parse_header(value, &args->header);
    case CLI_ROWS:
        return parse_positive("--rows", value, SIZE_MAX, &args->rows);
    case CLI_MAX_WORKERS: {
        size_t workers = 0;
        cli_status status = parse_positive("--max-workers", value, UINT_MAX, &workers);
        args->simulator.max_workers = (unsigned)workers;
        return status;
    }
    case CLI_MAX_MEMORY:
        return parse_size("--max-memory", value, &args->simulator.max_memory);
    case CLI_DEVICES:
        args->simulator.devices = value;
        return CLI_OK;
    case CLI_PRECISION:
        return parse_precision(value, &args->precision);
    default:
        return CLI_OK;
    }
}

/* getopt accepts any unique prefix of a name. We refuse prefixes, because a new option could make
 * one ambiguous. */
static cli_status require_whole(const char *word, const char *name) {
    const size_t length = strcspn(word, "=");
    if (length == strlen("--") + strlen(name))
        return CLI_OK;
    return CLI_REFUSE("unknown option '%.*s'; write --%s in full", (int)length, word, name);
}

/* `code` is what getopt returned, and `word` is the last argument that getopt consumed. */
static cli_status refuse_option(int code, const char *word) {
    for (const struct option *option = known_options; option->name; option++)
        if (option->val == optopt)
            CLI_TRY(require_whole(word, option->name));
    if (code == ':')
        return CLI_REFUSE("%s needs a value", word);
    if (optopt >= LONG_OPTION)
        return CLI_REFUSE("%.*s takes no value", (int)strcspn(word, "="), word);
    if (optopt != 0)
        return CLI_REFUSE("unknown option '-%c'", optopt);
    return CLI_REFUSE("unknown option '%s'", word);
}

cli_status cli_arguments_parse(int argc, char **argv, cli_arguments *out) {
    *out = (cli_arguments){0};
    int code = 0, found = 0;
    while ((code = getopt_long(argc, argv, ":ho:", known_options, &found)) != -1) {
        if (code == ':' || code == '?')
            return refuse_option(code, argv[optind - 1]);
        cli_option option = code == 'h' ? CLI_HELP : CLI_OUTPUT_FILE;
        if (code >= LONG_OPTION) {
            CLI_TRY(require_whole(argv[optind - 1 - (optarg == argv[optind - 1])],
                                  known_options[found].name));
            option = (cli_option)(code - LONG_OPTION);
        }
        CLI_TRY(take_option(option, optarg, out));
        /* getopt takes an optional value only after "=". */
        while (option == CLI_PROBS && !optarg && optind < argc && looks_like_wires(argv[optind]))
            CLI_TRY(parse_wires(argv[optind++], &out->outputs[out->n_outputs - 1]));
    }
    if (optind < argc) {
        out->command = argv[optind];
        out->operands = argv + optind + 1;
        out->n_operands = (size_t)(argc - optind - 1);
    }
    return CLI_OK;
}

void cli_arguments_release(cli_arguments *args) {
    free(args->outputs);
    cli_names_release(&args->inputs);
    cli_names_release(&args->columns);
    cli_names_release(&args->keep);
}

cli_status cli_arguments_allow(const cli_arguments *args, unsigned options, size_t max_operands) {
    for (const struct option *option = known_options; option->name; option++)
        if (args->given & ~options & (unsigned)(option->val - LONG_OPTION))
            return CLI_REFUSE("'%s' does not take --%s", args->command, option->name);
    if (args->n_operands > max_operands)
        return CLI_REFUSE("unexpected argument '%s'", args->operands[max_operands]);
    return CLI_OK;
}
