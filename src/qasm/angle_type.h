/* OpenQASM 3's `angle` type, whose values lie in [0, 2 pi) and whose arithmetic wraps. */
#ifndef QS_QASM_ANGLE_TYPE_H
#define QS_QASM_ANGLE_TYPE_H

#include "qasm/value.h"

/* An angle type of more bits than this, or of no stated size, is held as a float64. */
enum { QS_MAX_ANGLE_BITS = 52 };

/* Converts a number or a symbolic value to an angle of `bits` bits, where 0 means no stated
 * size. */
void qs_angle_type_convert(unsigned bits, qs_value *value);

/* Converts a value of the angle type to the float that it stands for. Other values are
 * unchanged. */
qs_status qs_angle_type_to_float(qs_circuit *circuit, qs_value *value, qs_error *err);

/* As qs_value_operate, where `a` or `b` is an angle and neither is undecided. */
qs_status qs_angle_type_operate(qs_circuit *circuit, unsigned op, qs_value a, qs_value b,
                                qs_value *out, qs_error *err);

#endif
