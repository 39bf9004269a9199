/* Converts decimal numbers to and from text, with the same result in every locale. */
#ifndef QS_QASM_NUMBERS_H
#define QS_QASM_NUMBERS_H

#include <stddef.h>

enum { QS_LONGEST_NUMBER = 1000, QS_DECIMAL_SIZE = 40 };

/* Reads digits, perhaps with a point, an exponent and underscores, of at most QS_LONGEST_NUMBER
 * bytes. A number that is too large gives infinity. */
double qs_decimal_read(const char *text, size_t length);

/* Writes a finite number so that it reads back exactly, and never as an integer. */
void qs_decimal_write(double value, char text[QS_DECIMAL_SIZE]);

#endif
