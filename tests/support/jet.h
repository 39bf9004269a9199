/* Complex numbers with a few further units whose squares are zero. A function of x + e_0 u + e_1 v
 * has its derivative by u and then by v as the coefficient of e_0 e_1, exactly. */
#ifndef TESTS_JET_H
#define TESTS_JET_H

#include "qshard.h"

#include <complex.h>

enum { JET_UNITS = 5 };

/* at[s] is the coefficient of the product of the units in the set s, for s below `size`. */
typedef struct jet {
    unsigned size;
    double complex at[1 << JET_UNITS];
} jet;

static inline jet jet_of(unsigned size, double complex value) {
    return (jet){size, {value}};
}

/* a + factor * b */
jet jet_add(jet a, double complex factor, jet b);
jet jet_times(jet a, jet b);
jet jet_conjugate(jet a);

/* For real arguments. Everything comes from exp and log, so no rule of differentiation is used. */
jet jet_operate(qs_operator op, jet a, jet b);

#endif
