/* Writes NPY. Values become a real matrix, states a complex matrix, and outcomes an array of
 * records with named fields. */
#include "table/npy_header.h"
#include "writer.h"

#include <errno.h>
#include <string.h>

static void put_header(const cli_output_layout *layout, uint64_t lines, FILE *file) {
    const char order = cli_npy_byte_order();
    const size_t real = cli_real_size(layout->args->precision);
    const bool counts = layout->content == CLI_COUNTS;
    const bool state = layout->args->given & CLI_STATE && !layout->is_input;
    char type[96], header[CLI_NPY_WRITTEN_BYTES];
    uint64_t columns = 0;
    if (layout->content == CLI_VALUES) {
        snprintf(type, sizeof type, "'%c%c%zu'", order, state ? 'c' : 'f', real << state);
        columns = cli_line_width(layout) >> state;
    } else {
        snprintf(type, sizeof type, "[('row', '%ci8'), ('bits', '%cU%u'), ('%s', '%c%c%zu')]",
                 order, order, layout->n_bits, counts ? "count" : "probability", order,
                 counts ? 'i' : 'f', counts ? sizeof(uint64_t) : real);
    }
    cli_npy_header_write(type, lines, columns, header);
    fwrite(header, 1, sizeof header, file);
}

static cli_status begin(const cli_output_layout *layout, FILE *file) {
    put_header(layout, 0, file);
    return CLI_OK;
}

static cli_status end(const cli_output_layout *layout, uint64_t lines, FILE *file) {
    if (fseeko(file, 0, SEEK_SET) != 0)
        return CLI_FAIL("cannot write to %s: %s", layout->args->output_file, strerror(errno));
    put_header(layout, lines, file);
    return CLI_OK;
}

typedef struct stream {
    FILE *file;
    qs_precision precision;
} stream;

static void put_real(void *context, double value) {
    const stream *s = context;
    if (s->precision == QS_FLOAT32)
        fwrite_unlocked(&(float){(float)value}, sizeof(float), 1, s->file);
    else
        fwrite_unlocked(&value, sizeof value, 1, s->file);
}

static uint64_t put_outcomes(const cli_output_layout *layout, const cli_row_block *block,
                             size_t row, stream *s) {
    const uint64_t number = block->first_row + row;
    uint64_t lines = 0;
    for (cli_outcome outcome = {0}; cli_row_block_next_outcome(layout, block, row, &outcome);
         lines++) {
        uint32_t letters[QS_MAX_WIRES];
        for (unsigned i = 0; i < layout->n_bits; i++)
            letters[i] = (unsigned char)outcome.bits[i];
        fwrite_unlocked(&number, sizeof number, 1, s->file);
        fwrite_unlocked(letters, sizeof *letters, layout->n_bits, s->file);
        if (layout->content == CLI_COUNTS)
            fwrite_unlocked(&outcome.count, sizeof outcome.count, 1, s->file);
        else
            put_real(s, outcome.probability);
    }
    return lines;
}

static uint64_t write_block(const cli_output_layout *layout, const cli_row_block *block,
                            FILE *file) {
    stream s = {file, block->rows.precision};
    const size_t rows = block->rows.count;
    if (layout->content != CLI_VALUES) {
        uint64_t lines = 0;
        for (size_t row = 0; row < rows; row++)
            lines += put_outcomes(layout, block, row, &s);
        return lines;
    }
    if (!layout->is_input)
        fwrite(block->outputs, cli_real_size(s.precision), rows * layout->n_outputs, file);
    for (size_t row = 0; layout->is_input && row < rows; row++)
        cli_row_block_each_value(layout, block, row, put_real, &s);
    return rows;
}

const cli_writer cli_npy_writer = {begin, write_block, end};
