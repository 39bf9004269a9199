/* Fuzzes the CSV reader: the delimiter, the header, names, numbers and kept text. */
#include "reading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* The last two are alike, so that a column may be ambiguous. */
    char *parameters[] = {"x[0]", "x[1]", "w_1", "W1"};
    const cli_names none = {0}, id = {.items = (char *[]){"id"}, .count = 1};
    const cli_names all = {.items = parameters, .count = 4};
    const cli_names two = {.items = parameters, .count = 2};
    const cli_names one = {.items = parameters + 2, .count = 1};

    /* The input's size chooses the options, so that every byte belongs to the file and the seeds
     * are plain tables. */
    const cli_request pair = {&two, &all, size % 2 ? &id : &none, .noun = "input"};
    fuzz_read_twice(data, size, &pair, QS_FLOAT64);
    fuzz_read_twice(data, size, &(cli_request){&one, &all, &none, .noun = "weight"}, QS_FLOAT32);
    fuzz_read_twice(data, size, &(cli_request){&two, &all, &none, .noun = "weight"}, QS_FLOAT64);
    return 0;
}
