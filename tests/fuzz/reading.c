#include "reading.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 16 }; /* what a pipe holds without a reader */

static char message[2048];

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "expected that %s; the last message is: %s\n", what, message);
        abort();
    }
}

/* This replaces the command's cli_say, which would fill the fuzzer's log. */
void cli_say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    for (const char *at = message; *at; at++)
        require((unsigned char)*at >= ' ', "a message has no control character");
}

typedef struct outcome {
    cli_status status;
    cli_buffer values, kept;
} outcome;

static cli_status read_rows(cli_table *table, cli_rows *rows, outcome *out) {
    do {
        CLI_TRY(cli_table_read(table, rows));
        const size_t count = rows->count * table->n_values;
        require(table->fraction_read >= 0 && table->fraction_read <= 1,
                "the fraction read is from 0 to 1");
        for (size_t i = 0; table->format == &cli_csv_format && i < count; i++)
            require(isfinite(cli_real_at(rows->values, i, rows->precision)), "CSV is finite");
        CLI_TRY(
            cli_buffer_append(&out->values, rows->values, count * cli_real_size(rows->precision)));
        CLI_TRY(
            cli_buffer_append(&out->kept, rows->kept.data ? rows->kept.data : "", rows->kept.size));
    } while (rows->count > 0);
    return CLI_OK;
}

static outcome read_once(int fd, const cli_request *request, qs_precision precision,
                         size_t capacity) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    cli_rows rows = {precision, capacity,
                     .values = calloc(capacity * request->values->count, cli_real_size(precision)),
                     .numbers = calloc(capacity, sizeof(size_t)), .max_kept = PIPE_BYTES};
    require(rows.values && rows.numbers, "there is memory");

    cli_table table;
    message[0] = '\0';
    const cli_table_options options = {request->values, .vector = !strcmp(request->noun, "weight")};
    outcome out = {.status = cli_table_open(path, &options, &table)};
    if (out.status == CLI_OK)
        out.status = cli_table_bind(&table, request);
    if (out.status == CLI_OK)
        out.status = read_rows(&table, &rows, &out);
    require(out.status == CLI_OK || strstr(message, path), "a failure names the file");
    cli_table_close(&table);
    free(rows.values);
    free(rows.numbers);
    free(rows.kept.data);
    close(fd);
    return out;
}

static bool are_equal(const cli_buffer *a, const cli_buffer *b) {
    return a->size == b->size && (a->size == 0 || memcmp(a->data, b->data, a->size) == 0);
}

void fuzz_read_twice(const uint8_t *data, size_t size, const cli_request *request,
                     qs_precision precision) {
    if (size > PIPE_BYTES)
        return;
    int ends[2] = {-1, -1};
    const int file = memfd_create("table", 0);
    require(file >= 0 && pipe(ends) == 0 && write(file, data, size) == (ssize_t)size &&
                write(ends[1], data, size) == (ssize_t)size && close(ends[1]) == 0,
            "the input can be stored");

    outcome both[] = {read_once(file, request, precision, 256),
                      read_once(ends[0], request, precision, 3)};
    require(both[0].status == both[1].status, "a file and a pipe fail alike");
    require(both[0].status != CLI_OK || (are_equal(&both[0].values, &both[1].values) &&
                                         are_equal(&both[0].kept, &both[1].kept)),
            "a file and a pipe give the same rows");
    for (size_t i = 0; i < 2; i++) {
        free(both[i].values.data);
        free(both[i].kept.data);
    }
}
