/* Does nothing but independent multiply-adds. Their sum is never negative, so it needs no memory;
 * a compiler cannot tell, so it keeps them. */
QS_ENTRY void qs_ceiling(QS_BUFFERS, qs_ceiling_arguments args) {
    const real factor = 1 / (real)(2 + ITEM);
    real chains[QS_CEILING_CHAINS], sum = 0;
    QS_UNROLL
    for (int c = 0; c < QS_CEILING_CHAINS; c++)
        chains[c] = factor * (real)c;
    for (unsigned i = 0; i < args.repeats; i++) {
        QS_UNROLL
        for (int k = 0; k < QS_CEILING_STEPS * QS_CEILING_CHAINS; k++)
            chains[k % QS_CEILING_CHAINS] = chains[k % QS_CEILING_CHAINS] * factor + 1;
    }
    QS_UNROLL
    for (int c = 0; c < QS_CEILING_CHAINS; c++)
        sum += chains[c];
    if (sum < 0)
        scratch[0] = sum;
}
