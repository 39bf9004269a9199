#include "gpu/runtime/stored.h"

enum {
    ITEM_BITS = 2,      /* a sum gets one work-item for every 2^2 terms, up to a work-group */
    MOST_ITEM_BITS = 4, /* it gets more work-groups if a work-item would have over 2^4 terms */
    LEVELS_AT_ONCE = 3  /* the levels of the probability tree that one launch builds */
};

static unsigned bits_above(unsigned bits, unsigned floor, unsigned most) {
    return bits > floor ? (unsigned)qs_min(bits - floor, most) : 0;
}

/* Returns the span_bits for a sum of 2^bits terms. */
static unsigned span_for(const qs_launcher *to, unsigned bits) {
    return bits_above(bits, ITEM_BITS, to->code->module.group_bits);
}

/* Returns the part_bits for 2^sum_bits sums at once, each of 2^bits terms. A single row of a wide
 * circuit must fill the device, so there a sum of many terms takes several work-groups. */
static unsigned parts_for(const qs_launcher *to, unsigned bits, unsigned sum_bits) {
    if (!to->code->module.wide)
        return 0;
    return bits_above(bits, span_for(to, bits) + MOST_ITEM_BITS,
                      bits_above(QS_PART_BITS, sum_bits, QS_PART_BITS));
}

static qs_status run_actions(const qs_launcher *to, qs_embed_arguments args, unsigned first,
                             unsigned last) {
    const unsigned count = to->code->program->embeddings.items[args.embedding].count;
    const unsigned bits = 31 - (unsigned)__builtin_clz(count);
    args.span_bits = span_for(to, bits);
    args.part_bits = parts_for(to, bits, 1);
    for (args.action = first; args.action <= last; args.action++)
        QS_TRY(QS_LAUNCH_ITEMS(to, QS_KERNEL_NORMALISE,
                               (size_t)args.angles.rows << (args.span_bits + args.part_bits),
                               &args));
    return QS_OK;
}

qs_status qs_gpu_embed(const qs_launcher *to, qs_embed_arguments args) {
    for (args.embedding = 0; args.embedding < args.n_embeddings; args.embedding++)
        QS_TRY(run_actions(to, args, QS_EMBED_LOAD, QS_EMBED_NORMALISE));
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
        QS_TRY(run_actions(to, args, QS_EMBED_ALONG, QS_EMBED_FINISH));
    }
    return QS_OK;
}

/* Writes the outputs of one readout, whose outcomes have `shown` bits. */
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
