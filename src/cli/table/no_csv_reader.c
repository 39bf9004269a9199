/* Takes the place of csv_reader.c in a build without libcsv. */
#include "table.h"

static cli_status refuse(cli_table *table) {
    return CLI_FAIL("%s is not NPY, and this qshard was built without libcsv, which reads CSV; "
                    "install libcsv-dev (libcsv-devel on Fedora) and build qshard again",
                    table->source.name);
}

const cli_format cli_csv_format = {.open = refuse};
