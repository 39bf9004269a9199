#include "gpu/runtime/stored.h"

enum {
    ITEM_BITS = 2,     /* an item adds this many bits of terms before a sum takes more items, */
    CROWDED_BITS = 4,  /* and this many before it takes more groups */
    LEVELS_AT_ONCE = 3 /* of the tree of chances */
};

static unsigned bits_above(unsigned bits, unsigned floor, unsigned most) {
    return bits > floor ? (unsigned)qs_min(bits - floor, most) : 0;
}

/* The items that share a sum of 2^bits terms. */
static unsigned span_for(const qs_launcher *to, unsigned bits) {
    return bits_above(bits, ITEM_BITS, to->code->module.group_bits);
}

/* One row of a wide circuit must fill the device, so a long sum of its takes several groups. There
 * are `sum_bits` bits of such sums at once. */
static unsigned parts_for(const qs_launcher *to, unsigned bits, unsigned sum_bits) {
    if (!to->code->module.wide)
        return 0;
    return bits_above(bits, span_for(to, bits) + CROWDED_BITS,
                      bits_above(QS_PART_BITS, sum_bits, QS_PART_BITS));
}

static qs_status run_stages(const qs_launcher *to, qs_embed_arguments args, unsigned first,
                            unsigned last) {
    const unsigned count = to->code->program->embeddings.items[args.embedding].count;
    const unsigned bits = 31 - (unsigned)__builtin_clz(count);
    args.span_bits = span_for(to, bits);
    args.part_bits = parts_for(to, bits, 1);
    for (args.stage = first; args.stage <= last; args.stage++)
        QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_NORMALISE,
                               (size_t)args.angles.rows << (args.span_bits + args.part_bits),
                               &args));
    return QS_OK;
}

qs_status qs_gpu_embed(const qs_launcher *to, qs_embed_arguments args) {
    for (args.embedding = 0; args.embedding < args.n_embeddings; args.embedding++)
        QS_TRY(run_stages(to, args, QS_STAGE_LOAD, QS_STAGE_NORMALISE));
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_EMBED, (size_t)args.angles.rows << args.states.n_bits,
                           &args);
}

qs_status qs_gpu_unembed(const qs_launcher *to, qs_embed_arguments args) {
    for (args.embedding = 0; args.embedding < args.n_embeddings; args.embedding++) {
        const qs_embedding embedding = to->code->program->embeddings.items[args.embedding];
        args.span_bits = span_for(to, args.bits - embedding.bits);
        QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_UNEMBED,
                               (size_t)args.angles.rows * embedding.count << args.span_bits,
                               &args));
        QS_TRY(run_stages(to, args, QS_STAGE_ALONG, QS_STAGE_FINISH));
    }
    return QS_OK;
}

static qs_status read_one(const qs_launcher *to, qs_readout_arguments args, unsigned shown) {
    const unsigned hidden = args.states.n_bits - shown;
    const size_t outcomes = (size_t)args.rows << shown;
    args.span_bits = span_for(to, hidden);
    args.part_bits = parts_for(to, hidden, shown);
    if (hidden)
        QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_TALLY, outcomes << (args.span_bits + args.part_bits),
                               &args));
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_READ_OUT, !hidden || args.part_bits ? outcomes : 0, &args);
}

qs_status qs_gpu_read_out(const qs_launcher *to, qs_readout_arguments args) {
    const qs_readout *readouts = to->code->program->readouts.items;
    qs_readout_arguments one = args;
    for (size_t r = 0; r < args.n_readouts;
         r++, one.readouts += sizeof *readouts / sizeof(uint32_t))
        QS_TRY(read_one(to, one, readouts[r].bits));
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_PULL,
                           args.states.count > 1 ? (size_t)args.rows << args.states.n_bits : 0,
                           &args);
}

qs_status qs_gpu_draw(const qs_launcher *to, qs_readout_arguments args, qs_draws draws) {
    const unsigned bits = args.states.n_bits;
    for (; args.top < bits; args.bottom = args.top) {
        args.top = (unsigned)qs_min(args.bottom + LEVELS_AT_ONCE, bits);
        QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_GROW, (size_t)args.rows << (bits - args.top), &args));
    }
    args.shots = (unsigned)draws.shots;
    for (unsigned word = 0; word < 2; word++) {
        args.seed[word] = (unsigned)(draws.seed >> 32 * word);
        args.first_row[word] = (unsigned)(draws.first_row >> 32 * word);
    }
    return QS_LAUNCH_ITEMS(to, QS_KERNEL_DRAW, args.rows * draws.shots, &args);
}
