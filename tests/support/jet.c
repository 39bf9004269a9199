#include "support/jet.h"

jet jet_add(jet a, double complex factor, jet b) {
    for (unsigned s = 0; s < a.size; s++)
        a.at[s] += factor * b.at[s];
    return a;
}

jet jet_times(jet a, jet b) {
    jet product = jet_of(a.size, 0);
    for (unsigned s = 0; s < a.size; s++)
        for (unsigned t = s; a.at[s] != 0 && t < a.size; t = (t + 1) | s)
            product.at[t] += a.at[s] * b.at[t ^ s];
    return product;
}

jet jet_conjugate(jet a) {
    for (unsigned s = 0; s < a.size; s++)
        a.at[s] = conj(a.at[s]);
    return a;
}

static jet scaled(double complex factor, jet a) {
    return jet_add(jet_of(a.size, 0), factor, a);
}

/* 1 + factor * a */
static jet one_plus(double complex factor, jet a) {
    return jet_add(jet_of(a.size, 1), factor, a);
}

/* exp(factor * a). A power series in the part with units ends after a term for each unit. */
static jet exponential(double complex factor, jet a) {
    jet sum = jet_of(a.size, cexp(factor * a.at[0])), term = sum;
    a.at[0] = 0;
    for (unsigned k = 1; 1U << k <= a.size; k++) {
        term = scaled(factor / k, jet_times(term, a));
        sum = jet_add(sum, 1, term);
    }
    return sum;
}

static jet logarithm(jet a) {
    jet sum = jet_of(a.size, clog(a.at[0])), power = jet_of(a.size, -1);
    a = scaled(-1 / a.at[0], a);
    a.at[0] = 0;
    for (unsigned k = 1; 1U << k <= a.size; k++) {
        power = jet_times(power, a);
        sum = jet_add(sum, 1.0 / k, power);
    }
    return sum;
}

static jet over(jet a, jet b) {
    return jet_times(a, exponential(-1, logarithm(b)));
}

static jet tanh_of(double complex factor, jet a) {
    const jet decay = exponential(-2 * factor, a);
    return over(one_plus(-1, decay), one_plus(1, decay));
}

static jet arcsine(jet a) {
    const jet cosine = exponential(0.5, logarithm(one_plus(-1, jet_times(a, a))));
    return scaled(-I, logarithm(jet_add(cosine, I, a)));
}

static jet operate(qs_operator op, jet a, jet b) {
    switch (op) {
    case QS_ADD:
        return jet_add(a, 1, b);
    case QS_SUBTRACT:
        return jet_add(a, -1, b);
    case QS_MULTIPLY:
        return jet_times(a, b);
    case QS_DIVIDE:
        return over(a, b);
    case QS_POWER:
        return exponential(1, jet_times(b, logarithm(a)));
    case QS_NEGATE:
        return scaled(-1, a);
    case QS_SIN:
        return scaled(-I, exponential(I, a));
    case QS_COS:
        return exponential(I, a);
    case QS_TAN:
        return scaled(-I, tanh_of(I, a));
    case QS_ASIN:
        return arcsine(a);
    case QS_ACOS:
        return jet_add(jet_of(a.size, cacos(0)), -1, arcsine(a));
    case QS_ATAN:
        return scaled(-I, logarithm(one_plus(I, a)));
    case QS_EXP:
        return exponential(1, a);
    case QS_LOG:
        return logarithm(a);
    case QS_SQRT:
        return exponential(0.5, logarithm(a));
    case QS_TANH:
        return tanh_of(1, a);
    }
    return a;
}

/* Some of the formulas above are right only in their real parts. */
jet jet_operate(qs_operator op, jet a, jet b) {
    jet result = operate(op, a, b);
    for (unsigned s = 0; s < result.size; s++)
        result.at[s] = creal(result.at[s]);
    return result;
}
