/* Fuzzes the NPY reader, with a file as the values of one input, of two inputs, and of weights. */
#include "reading.h"
#include "table/npy_header.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < strlen(CLI_NPY_MAGIC) || memcmp(data, CLI_NPY_MAGIC, strlen(CLI_NPY_MAGIC)) != 0)
        return 0;
    for (size_t count = 1; count <= 2; count++) {
        const cli_names names = {.items = (char *[]){"a", "b"}, .count = count}, none = {0};
        const cli_request request = {&names, &names, &none, .noun = "input"};
        fuzz_read_twice(data, size, &request, QS_FLOAT64);
        fuzz_read_twice(data, size, &request, QS_FLOAT32);
        fuzz_read_twice(data, size, &(cli_request){&names, &names, &none, .noun = "weight"},
                        QS_FLOAT64);
    }
    return 0;
}
