/* The kernel that measures the peak rate. It does nothing but independent chains of multiply-adds.
 * Their sum is never negative, so the final store never happens and the kernel needs no memory. A
 * compiler cannot prove that, so it keeps the arithmetic. */
QS_ENTRY void qs_peak_rate(QS_BUFFERS, qs_peak_rate_arguments args) {
    const real factor = 1 / (real)(2 + ITEM);
    real chains[QS_PEAK_RATE_CHAINS], sum = 0;
    QS_UNROLL
    for (int c = 0; c < QS_PEAK_RATE_CHAINS; c++)
        chains[c] = factor * (real)c;
    for (unsigned i = 0; i < args.repeats; i++) {
        QS_UNROLL
        for (int k = 0; k < QS_PEAK_RATE_STEPS * QS_PEAK_RATE_CHAINS; k++)
            chains[k % QS_PEAK_RATE_CHAINS] = chains[k % QS_PEAK_RATE_CHAINS] * factor + 1;
    }
    QS_UNROLL
    for (int c = 0; c < QS_PEAK_RATE_CHAINS; c++)
        sum += chains[c];
    if (sum < 0)
        scratch[0] = sum;
}
