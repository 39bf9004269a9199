/* Reads the numbers of an NPY file. No allocation depends on a size that the header claims. */
#include "npy_header.h"
#include "table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 16 };

typedef struct npy {
    cli_npy_header header;
    uint64_t start; /* the offset of the data */
    uint64_t rows, done;
    unsigned char piece[PIECE_BYTES];
} npy;

typedef union element {
    unsigned char bytes[sizeof(long double)];
    int8_t i1;
    int16_t i2;
    int32_t i4;
    int64_t i8;
    uint8_t u1;
    uint16_t u2;
    uint32_t u4;
    uint64_t u8;
    float f4;
    double f8;
    long double f16;
} element;

static double from_half(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

#define TYPE(kind, size) ((kind) << 8 | (size))

static double decode(const cli_npy_header *header, const unsigned char *bytes) {
    element e = {0};
    for (size_t i = 0; i < header->size; i++)
        e.bytes[i] = bytes[header->swapped ? header->size - 1 - i : i];
    switch (TYPE(header->kind, (int)header->size)) {
    case TYPE('b', 1):
        return e.u1 != 0;
    case TYPE('i', 1):
        return e.i1;
    case TYPE('i', 2):
        return e.i2;
    case TYPE('i', 4):
        return e.i4;
    case TYPE('i', 8):
        return (double)e.i8;
    case TYPE('u', 1):
        return e.u1;
    case TYPE('u', 2):
        return e.u2;
    case TYPE('u', 4):
        return e.u4;
    case TYPE('u', 8):
        return (double)e.u8;
    case TYPE('f', 2):
        return from_half(e.u2);
    case TYPE('f', 4):
        return e.f4;
    case TYPE('f', 8):
        return e.f8;
    default:
        return (double)e.f16;
    }
}

static cli_status refuse_size(const cli_table *table, const npy *self, bool is_short) {
    const cli_npy_header *header = &self->header;
    return CLI_FAIL("%s is %s than its header says, which is %" PRIu64 " by %" PRIu64
                    " numbers in %" PRIu64 " bytes; %s",
                    table->source.name, is_short ? "shorter" : "longer", header->rows,
                    header->columns, header->bytes,
                    is_short ? "it may have been cut off" : "a file may hold only one array");
}

static cli_status check_size(const cli_table *table, npy *self) {
    const cli_source *source = &table->source;
    self->start = cli_source_offset(source);
    if (source->regular && source->size != self->start + self->header.bytes)
        return refuse_size(table, self, source->size < self->start + self->header.bytes);
    return CLI_OK;
}

static cli_status open_npy(cli_table *table) {
    npy *self = table->state = calloc(1, sizeof *self);
    if (!self)
        return CLI_FAIL("no memory to read %s", table->source.name);
    CLI_TRY(cli_npy_header_read(&table->source, &self->header));
    const bool vector = table->options.vector;
    if (self->header.axes > 2 && !vector)
        return CLI_FAIL("%s has more than two axes; reshape it to rows and columns",
                        table->source.name);
    table->n_columns = self->header.columns * (vector ? self->header.rows : 1);
    table->flat = self->header.axes < 2 || vector;
    return check_size(table, self);
}

static cli_status start_npy(cli_table *table) {
    npy *self = table->state;
    self->rows = self->header.bytes / self->header.size / table->n_columns;
    self->header.fortran &= table->n_columns > 1 && (self->rows > 1 || table->options.vector);
    if (!self->header.fortran || table->source.regular)
        return CLI_OK;
    /* In column-major order, the first row needs the end of the file, and a pipe cannot seek back
     * from there. So the pipe is copied to a temporary file. */
    CLI_TRY(cli_source_spool(&table->source, self->header.bytes));
    return check_size(table, self);
}

static cli_status take_next(cli_table *table, const npy *self, void *to, size_t bytes) {
    size_t got = 0;
    CLI_TRY(cli_source_read(&table->source, to, bytes, &got));
    return got == bytes ? CLI_OK : refuse_size(table, self, true);
}

/* For i below `count`, sets rows->values[index + i * step] to element first + i of the file. */
static cli_status take_elements(cli_table *table, npy *self, uint64_t first, size_t count,
                                const cli_rows *rows, size_t index, size_t step) {
    const size_t size = self->header.size, most = PIECE_BYTES / size;
    for (size_t done = 0; done < count; done += most) {
        const size_t length = count - done < most ? count - done : most;
        CLI_TRY(self->header.fortran
                    ? cli_source_read_at(&table->source, self->piece, length * size,
                                         self->start + (first + done) * size)
                    : take_next(table, self, self->piece, length * size));
        for (size_t i = 0; i < length; i++)
            cli_real_set(rows->values, index + (done + i) * step, rows->precision,
                         decode(&self->header, self->piece + i * size));
    }
    return CLI_OK;
}

/* Returns the position in a column-major file of the element whose row-major position is
 * `index`. */
static uint64_t fortran_position(const cli_npy_header *header, uint64_t index) {
    uint64_t place = 0;
    for (unsigned axis = header->axes; axis-- > 0; index /= header->shape[axis])
        place = place * header->shape[axis] + index % header->shape[axis];
    return place;
}

static cli_status take_rows(cli_table *table, npy *self, const cli_rows *rows) {
    const cli_npy_header *header = &self->header;
    const size_t columns = table->n_columns, count = rows->count * columns;
    if (header->fortran) {
        for (size_t i = 0; i < columns; i++)
            CLI_TRY(take_elements(table, self, fortran_position(header, self->done * columns + i),
                                  rows->count, rows, i, columns));
        return CLI_OK;
    }
    if (header->kind == 'f' && header->size == cli_real_size(rows->precision) && !header->swapped)
        return take_next(table, self, rows->values, count * header->size);
    return take_elements(table, self, self->done * columns, count, rows, 0, 1);
}

static cli_status read_npy(cli_table *table, cli_rows *rows) {
    npy *self = table->state;
    const uint64_t left = self->rows - self->done;
    rows->first = self->done;
    rows->count = left < rows->capacity ? left : rows->capacity;
    CLI_TRY(take_rows(table, self, rows));
    self->done += rows->count;
    table->fraction_read = self->rows ? (double)self->done / (double)self->rows : 1;
    if (self->done < self->rows || table->source.regular)
        return CLI_OK;
    CLI_TRY(cli_source_look(&table->source, 1));
    return cli_source_ahead(&table->source) ? refuse_size(table, self, false) : CLI_OK;
}

static void close_npy(cli_table *table) {
    free(table->state);
}

const cli_format cli_npy_format = {open_npy, start_npy, read_npy, close_npy};
