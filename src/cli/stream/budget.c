#include "budget.h"

/* A row block of BLOCK_BYTES is large enough to keep a GPU busy. Where rows are large, a block
 * grows to FEW_ROWS rows, within FEW_ROWS_BYTES, so that each device gets some. Where a single row
 * is larger still, there are fewer blocks. */
enum { BLOCK_BYTES = 4 << 20, FEW_ROWS = 16, FEW_ROWS_BYTES = 64 << 20 };
enum { ALL_BLOCKS_BYTES = CLI_MAX_BLOCKS * FEW_ROWS_BYTES };

/* The row blocks take at most 1 / CAP_PARTS of --max-memory, unless one row needs more. */
enum { CAP_PARTS = 4 };

static size_t clamp(size_t value, size_t least, size_t most) {
    value = value < most ? value : most;
    return value > least ? value : least;
}

/* Returns the bytes of a row's inputs, its results, and its number in the file. */
static size_t row_bytes(const cli_output_layout *layout) {
    return cli_row_input_bytes(layout) + sizeof(size_t) +
           cli_row_output_bytes(layout) * (1 + layout->n_inputs + layout->n_weights);
}

/* qsort may copy a row's shots while it sorts them. */
static size_t sorting_bytes(const cli_output_layout *layout) {
    return layout->content == CLI_COUNTS ? cli_row_output_bytes(layout) : 0;
}

/* Returns the largest row blocks that fit in `room` bytes, or else one block of one row. */
static cli_budget fit(const cli_output_layout *layout, size_t room) {
    if (layout->model->inputs.count == 0)
        return (cli_budget){.n_blocks = 1, .rows = 1};
    const size_t row = row_bytes(layout);
    const size_t n_blocks = clamp(clamp(room, 0, ALL_BLOCKS_BYTES) / row, 1, CLI_MAX_BLOCKS);
    const size_t each = room / n_blocks, spare = each > row ? each - row : 0;
    const size_t kept = layout->args->keep.count ? clamp(spare / 2, 0, BLOCK_BYTES) : 0;
    const size_t wanted = clamp(FEW_ROWS, BLOCK_BYTES / row, FEW_ROWS_BYTES / row);
    return (cli_budget){n_blocks, clamp(wanted, 1, (each - kept) / row), .kept_bytes = kept};
}

/* Returns the row blocks' part of a cap. The simulator's part never shrinks as the cap grows, so if
 * one cap is enough, every larger cap is enough too. */
static size_t blocks_part(const cli_output_layout *layout, size_t cap) {
    const cli_budget most = fit(layout, SIZE_MAX);
    const size_t row = row_bytes(layout);
    return clamp(cap / CAP_PARTS, row, most.n_blocks * (most.rows * row + most.kept_bytes)) +
           sorting_bytes(layout);
}

cli_budget cli_budget_choose(const cli_output_layout *layout) {
    const size_t cap = layout->args->simulator.max_memory;
    if (cap == 0)
        return fit(layout, SIZE_MAX);
    const size_t part = blocks_part(layout, cap);
    cli_budget budget = fit(layout, part - sorting_bytes(layout));
    /* If nothing is left, a cap of one byte makes the library report what it needs. A cap of 0
     * would mean no cap. */
    budget.simulator_bytes = cap > part ? cap - part : 1;
    return budget;
}

cli_status cli_budget_refuse(const cli_output_layout *layout, size_t simulator) {
    size_t cap = simulator;
    while (cap < simulator + blocks_part(layout, cap))
        cap = simulator + blocks_part(layout, cap);
    return CLI_FAIL("the run needs %zu bytes, and --max-memory is %zu; the simulator needs %zu for "
                    "one row, and the rest holds rows and their results",
                    cap, layout->args->simulator.max_memory, simulator);
}
