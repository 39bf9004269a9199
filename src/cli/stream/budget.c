#include "budget.h"

/* A block is large enough to keep a GPU busy. Where rows are large, it may grow further so as to
 * have some for each device. Where one row is larger still, there are fewer blocks. */
enum { BLOCK_BYTES = 4 << 20, FEW_ROWS = 16, FEW_ROWS_BYTES = 64 << 20 };
enum { ALL_BLOCKS_BYTES = CLI_MAX_BLOCKS * FEW_ROWS_BYTES };

/* The blocks take at most 1 / CAP_PARTS of --max-memory, unless one row needs more. */
enum { CAP_PARTS = 4 };

static size_t clamp(size_t value, size_t least, size_t most) {
    value = value < most ? value : most;
    return value > least ? value : least;
}

/* A row's inputs, its results, and its number in the file. */
static size_t row_bytes(const cli_sheet *sheet) {
    return cli_sheet_input_bytes(sheet) + sizeof(size_t) +
           cli_sheet_output_bytes(sheet) * (1 + sheet->n_inputs + sheet->n_weights);
}

/* qsort may copy a row's shots while it sorts them. */
static size_t sorting_bytes(const cli_sheet *sheet) {
    return sheet->content == CLI_COUNTS ? cli_sheet_output_bytes(sheet) : 0;
}

/* The largest blocks that fit in `room` bytes, or else one block of one row. */
static cli_budget fit(const cli_sheet *sheet, size_t room) {
    if (sheet->model->inputs.count == 0)
        return (cli_budget){.n_blocks = 1, .rows = 1};
    const size_t row = row_bytes(sheet);
    const size_t n_blocks = clamp(clamp(room, 0, ALL_BLOCKS_BYTES) / row, 1, CLI_MAX_BLOCKS);
    const size_t each = room / n_blocks, spare = each > row ? each - row : 0;
    const size_t kept = sheet->args->keep.count ? clamp(spare / 2, 0, BLOCK_BYTES) : 0;
    const size_t wanted = clamp(FEW_ROWS, BLOCK_BYTES / row, FEW_ROWS_BYTES / row);
    return (cli_budget){n_blocks, clamp(wanted, 1, (each - kept) / row), .kept_bytes = kept};
}

/* The blocks' part of a cap. The rest never shrinks as the cap grows, so that any cap above one
 * that is enough is enough too. */
static size_t blocks_part(const cli_sheet *sheet, size_t cap) {
    const cli_budget most = fit(sheet, SIZE_MAX);
    const size_t row = row_bytes(sheet);
    return clamp(cap / CAP_PARTS, row, most.n_blocks * (most.rows * row + most.kept_bytes)) +
           sorting_bytes(sheet);
}

cli_budget cli_budget_plan(const cli_sheet *sheet) {
    const size_t cap = sheet->args->simulator.max_memory;
    if (cap == 0)
        return fit(sheet, SIZE_MAX);
    const size_t part = blocks_part(sheet, cap);
    cli_budget budget = fit(sheet, part - sorting_bytes(sheet));
    /* Where nothing is left, a cap of one byte makes the library say what it needs. */
    budget.simulator_bytes = cap > part ? cap - part : 1;
    return budget;
}

cli_status cli_budget_refuse(const cli_sheet *sheet, size_t simulator) {
    size_t cap = simulator;
    while (cap < simulator + blocks_part(sheet, cap))
        cap = simulator + blocks_part(sheet, cap);
    return CLI_FAIL("the run needs %zu bytes, and --max-memory is %zu; the simulator needs %zu for "
                    "one row, and the rest holds rows and their results",
                    cap, sheet->args->simulator.max_memory, simulator);
}
