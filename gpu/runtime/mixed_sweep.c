#include "gpu/runtime/mixed_sweep.h"

qs_status qs_gpu_add_parts(const qs_launcher *to, qs_mixed_add_arguments args) {
    const unsigned destinations = args.destinations;
    args.parts = args.room;
    while (args.parts > 1 || args.destinations != QS_NONE) {
        const size_t left = qs_divide_up(args.parts, QS_ADDED_PARTS);
        args.destinations = left > 1 ? QS_NONE : destinations;
        QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_MIXED_ADD, left * args.rows * args.sums.width, &args));
        args.parts = (unsigned)left;
        args.destinations = QS_NONE;
    }
    return QS_OK;
}

qs_status qs_gpu_add_row_slopes(const qs_mixed_run *run, qs_gpu_slope_sums sums) {
    const qs_mixed_table *table = &run->chunk->tables.per_row;
    return qs_gpu_add_parts(run->to,
                            (qs_mixed_add_arguments){.sums = {run->chunk->row_sums, sums.width},
                                                     .rows = run->states->rows.count,
                                                     .room = qs_mixed_row_parts(run->states->rows),
                                                     .destinations = sums.destinations,
                                                     .to = table->slopes,
                                                     .stride = table->n_slopes});
}

qs_status qs_gpu_contract(const qs_mixed_run *run, qs_mixed_range list, uint64_t ket) {
    const qs_gpu_code *code = run->to->code;
    const qs_mixed_rows rows = run->states->rows;
    const qs_mixed_table *table = &run->chunk->tables.per_row;
    const uint64_t size = (uint64_t)1 << 2 * rows.n_wires;
    const uint64_t constants = (uint64_t)code->mixed->terms.constants * sizeof(uint32_t) /
                               qs_real_size(code->module.precision);
    const uint64_t arrays[QS_TENSOR_ARRAYS][2] = {
        [QS_IN_KET] = {ket, size},
        [QS_IN_BRA] = {run->states->bra, size},
        [QS_IN_SPARE] = {run->chunk->spare, run->chunk->spare_size},
        [QS_IN_CONSTANTS] = {constants, 0},
        [QS_IN_ROW_ENTRIES] = {table->entries, table->table_size},
        [QS_IN_ROW_SLOPES] = {table->slopes, table->n_slopes},
        [QS_IN_OUTPUTS] = {0, rows.n_outputs},
        [QS_IN_COTANGENTS] = {0, rows.n_outputs}};
    for (uint32_t i = list.first; i < list.first + list.count; i++) {
        const qs_contraction *own = &code->program->mixed->contractions.items[i];
        const uint64_t *result = arrays[own->result.array];
        const uint64_t *a = arrays[own->a.array], *b = arrays[own->b.array];
        const qs_mixed_contract_arguments args = {
            {result[0], a[0], b[0]},
            {result[1], a[1], b[1]},
            code->mixed->contractions + i * (unsigned)(sizeof *own / sizeof(uint32_t)),
            rows.count};
        const size_t item_bits = qs_max(own->outer_bits, QS_CONTRACTED_BITS) - QS_CONTRACTED_BITS;
        QS_TRY(QS_LAUNCH_ITEMS(run->to, QS_KERNEL_MIXED_CONTRACT, (size_t)rows.count << item_bits,
                               &args));
    }
    return QS_OK;
}

static qs_bytecode stages_from(const qs_gpu_mixed_pass *pass, unsigned first, unsigned count) {
    return (qs_bytecode){
        pass->stages + first * (unsigned)(sizeof(qs_mixed_stage) / sizeof(uint32_t)), count};
}

/* The arguments of a pass that takes the ket from one offset to another. */
static qs_mixed_pass_arguments arguments_of(const qs_mixed_run *run, const qs_gpu_mixed_pass *pass,
                                            uint64_t from, uint64_t to) {
    const qs_gpu_code *code = run->to->code;
    qs_mixed_pass_arguments args = {.rows = run->states->rows,
                                    .ket_from = from,
                                    .ket_to = to,
                                    .forward = stages_from(pass, 0, pass->n_stages),
                                    .team_bits = code->mixed->team_bits,
                                    .portions =
                                        (unsigned)qs_mixed_portions(code, run->states->rows),
                                    .flags = QS_MIXED_HAS_KET};
    args.rows.order = pass->order;
    return args;
}

/* Launches a pass's stages, which for an op of contractions only copies the ket. */
static qs_status launch_forward(const qs_mixed_run *run, const qs_gpu_mixed_pass *pass,
                                uint64_t from, uint64_t to) {
    const qs_mixed_pass_arguments args = arguments_of(run, pass, from, to);
    return QS_LAUNCH_GROUPS(run->to, QS_KERNEL_MIXED_FORWARD,
                            pass->has_ops || from != to ? args.portions : 0, &args);
}

/* Takes the ket at `from` through the passes from `first` up to `end`, which is greater. */
static qs_status go_forward(const qs_mixed_run *run, size_t first, size_t end, uint64_t from,
                            uint64_t to) {
    for (size_t i = first; i < end; i++, from = to) {
        const qs_gpu_mixed_pass *pass = &run->states->sweep->passes.items[i];
        QS_TRY(launch_forward(run, pass, from, to));
        if (pass->contractions)
            QS_TRY(qs_gpu_contract(run, pass->contractions->forward, to));
    }
    return QS_OK;
}

/* Where a backward pass finds its states and leaves them, as in qs_mixed_pass_arguments. */
typedef struct transfers {
    uint64_t ket_from, ket_to, bra_from, bra_to;
} transfers;

/* Launches a backward pass, and adds up its slopes. It leaves out the stages at either end that
 * neither those nor a stored state depend on. */
static qs_status launch_backward(const qs_mixed_run *run, const qs_gpu_mixed_pass *pass,
                                 transfers states) {
    const qs_mixed_chunk *chunk = run->chunk;
    const qs_gpu_code *code = run->to->code;
    qs_mixed_pass_arguments args = arguments_of(run, pass, states.ket_from, states.ket_to);
    if (!states.ket_to) {
        args.forward = stages_from(pass, 0, pass->last_trained + 1);
        args.flags = pass->trained ? QS_MIXED_HAS_KET : 0;
    }
    args.backward = stages_from(pass, pass->n_stages - 1,
                                pass->n_stages - (states.bra_to ? 0 : pass->first_trained));
    args.bra_from = states.bra_from;
    args.bra_to = states.bra_to;
    args.stack = chunk->stack;
    args.depth = pass->depth;
    args.shared_sums = (qs_mixed_parts){chunk->shared_sums, pass->sums[false].width};
    args.row_sums = (qs_mixed_parts){chunk->row_sums, pass->sums[true].width};
    args.terms = code->mixed->terms_by_index;
    args.flags |= run->states == &chunk->tail ? QS_MIXED_ROWS_ARE_OUTPUTS : 0;
    const size_t groups = qs_mixed_groups(code, &run->to->slot->limits, args.rows);
    QS_TRY(QS_LAUNCH_GROUPS(run->to, QS_KERNEL_MIXED_ADJOINT, groups, &args));
    QS_TRY(qs_gpu_add_parts(
        run->to, (qs_mixed_add_arguments){
                     .sums = args.shared_sums,
                     .rows = 1,
                     .room = (unsigned)(groups << code->module.group_bits >> QS_WARP_BITS),
                     .destinations = pass->sums[false].destinations,
                     .to = chunk->tables.shared.slopes}));
    return qs_gpu_add_row_slopes(run, pass->sums[true]);
}

/* Where the bra goes after a pass, which is nowhere if nothing needs it. */
static uint64_t bra_after(const qs_mixed_states *states, size_t pass) {
    return pass > states->sweep->first_visited || states->sweep->keeps_bra ? states->bra : 0;
}

qs_status qs_gpu_run_last_pass(const qs_mixed_run *run, uint64_t ket) {
    const qs_mixed_states *states = run->states;
    const size_t last = states->sweep->passes.count - 1;
    const qs_gpu_mixed_pass *pass = &states->sweep->passes.items[last];
    if (states->sweep->first_visited > last)
        return launch_forward(run, pass, ket, states->ket);
    const qs_mixed_range observe = run->to->code->program->mixed->observe;
    if (observe.count) {
        QS_TRY(
            launch_backward(run, &run->to->code->mixed->empty, (transfers){.bra_to = states->bra}));
        QS_TRY(qs_gpu_contract(run, observe, 0));
    }
    return launch_backward(
        run, pass,
        (transfers){ket, states->ket, observe.count ? states->bra : 0, bra_after(states, last)});
}

/* Takes the bra back through one pass. `ket` is the one before the pass, if that is trained. */
static qs_status go_back(const qs_mixed_run *run, size_t number, uint64_t ket) {
    const qs_mixed_states *states = run->states;
    const qs_gpu_mixed_pass *pass = &states->sweep->passes.items[number];
    if (!pass->contractions) {
        const bool has_bra = run->turn || number + 1 < states->sweep->passes.count;
        return launch_backward(
            run, pass, (transfers){ket, 0, has_bra ? states->bra : 0, bra_after(states, number)});
    }
    if (pass->trained && !ket) {
        QS_TRY(launch_forward(run, pass, 0, states->ket));
        ket = states->ket;
    }
    return qs_gpu_contract(run, pass->contractions->backward, ket);
}

/* Takes the bra back from before pass `end` to before pass `first`, through untrained passes. */
static qs_status go_back_plainly(const qs_mixed_run *run, size_t first, size_t end) {
    for (size_t i = end; i-- > qs_max(first, run->states->sweep->first_visited);)
        QS_TRY(go_back(run, i, 0));
    return QS_OK;
}

/* Serves one stop with the ket before it, and goes on backward as far as the stop before. */
static qs_status serve(const qs_mixed_run *run, size_t stop, uint64_t ket) {
    const qs_gpu_mixed_sweep *sweep = run->states->sweep;
    const size_t pass = sweep->stops.items[stop];
    QS_TRY(run->turn && stop + 1 == sweep->stops.count ? run->turn(run, ket)
                                                       : go_back(run, pass, ket));
    return go_back_plainly(run, stop ? sweep->stops.items[stop - 1] + 1 : 0, pass);
}

/* A ket from which later ones can be computed. It is the one before pass number `pass`. */
typedef struct known_ket {
    size_t pass;
    uint64_t offset;
} known_ket;

/* Of `count` stops, how many a new checkpoint should serve. `unused` includes that checkpoint. */
static size_t count_after_checkpoint(size_t count, unsigned unused) {
    unsigned repeats = 1;
    while (qs_gpu_stops_served(unused, repeats) < (double)count)
        repeats++;
    const size_t before = (size_t)qs_gpu_stops_served(unused, repeats - 1);
    return qs_min(count - qs_min(before, count - 1),
                  (size_t)qs_gpu_stops_served(unused - 1, repeats));
}

/* Serves the stops from `end` - 1 down to `first`, with the first `unused` checkpoints. */
/* NOLINTNEXTLINE(misc-no-recursion): each level uses up a checkpoint, and those are few */
static qs_status serve_all(const qs_mixed_run *run, size_t first, size_t end, known_ket from,
                           unsigned unused) {
    const qs_mixed_states *states = run->states;
    const uint32_t *stops = states->sweep->stops.items;
    while (unused && end - first > 2) {
        const size_t middle = end - count_after_checkpoint(end - first, unused);
        const known_ket kept = {stops[middle],
                                states->checkpoints + (unused - 1) * qs_mixed_reals(states->rows)};
        QS_TRY(go_forward(run, from.pass, kept.pass, from.offset, kept.offset));
        QS_TRY(serve_all(run, middle, end, kept, unused - 1));
        end = middle;
    }
    while (end-- > first) {
        QS_TRY(go_forward(run, from.pass, stops[end], from.offset, states->ket));
        QS_TRY(serve(run, end, stops[end] == from.pass ? from.offset : states->ket));
    }
    return QS_OK;
}

qs_status qs_gpu_run_mixed_sweep(const qs_mixed_run *run) {
    const qs_mixed_states *states = run->states;
    const size_t count = states->sweep->stops.count;
    if (!run->turn)
        QS_TRY(go_back_plainly(run, count ? states->sweep->stops.items[count - 1] + 1 : 0,
                               states->sweep->passes.count));
    return serve_all(run, 0, count, (known_ket){0, states->start}, states->n_checkpoints);
}
