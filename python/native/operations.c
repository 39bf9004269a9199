#include "operations.h"

#include "circuit.h"
#include "errors.h"

/* Appends `item` to a list and drops the caller's reference. Returns false, with an exception set,
 * if that fails or if `item` is NULL. */
static bool append(PyObject *list, PyObject *item) {
    const bool appended = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return appended;
}

static PyObject *angle_bytes(qs_angle angle) {
    return PyBytes_FromStringAndSize((const char *)&angle, sizeof angle);
}

static bool append_operation(void *list, const qs_operation *op) {
    const qs_modifiers *how = &op->modifiers;
    PyObject *tuple =
        Py_BuildValue("s[][][][]NI", op->name, PyBool_FromLong(how->inverse), op->bit);
    bool ok = tuple != NULL;
    for (size_t i = 0; ok && i < op->n_angles; i++)
        ok = append(PyTuple_GetItem(tuple, 1), angle_bytes(op->angles[i]));
    for (size_t i = 0; ok && i < op->n_wires; i++)
        ok = append(PyTuple_GetItem(tuple, 2), PyLong_FromUnsignedLong(op->wires[i]));
    for (size_t i = 0; ok && i < how->n_controls; i++)
        ok = append(PyTuple_GetItem(tuple, 3),
                    Py_BuildValue("[II]", how->controls[i].wire, how->controls[i].value));
    for (size_t i = 0; ok && i < op->n_conditions; i++) {
        const qs_bit_test test = op->conditions[i];
        ok =
            append(PyTuple_GetItem(tuple, 4), Py_BuildValue("III", test.bit, test.value, test.age));
    }
    if (!ok)
        Py_CLEAR(tuple);
    return append(list, tuple);
}

static PyObject *operations(PyObject *Py_UNUSED(module), PyObject *capsule) {
    qs_circuit *circuit = NULL;
    if (!qs_py_to_circuit(capsule, &circuit))
        return NULL;
    PyObject *list = PyList_New(0);
    /* The call fails only if append_operation does, which has then set an exception. */
    if (list && qs_circuit_operations(circuit, append_operation, list, NULL) != QS_OK)
        Py_CLEAR(list);
    return list;
}

static PyObject *inspect_angle(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    qs_angle angle;
    if (!PyArg_ParseTuple(args, "O&O&", qs_py_to_circuit, &circuit, qs_py_to_angle, &angle))
        return NULL;
    qs_angle_parts parts;
    qs_error err;
    const qs_status status = qs_angle_inspect(circuit, angle, &parts, &err);
    if (status != QS_OK)
        return qs_py_raise(status, &err);
    if (parts.kind == QS_ANGLE_CONSTANT)
        return PyFloat_FromDouble(parts.value);
    if (parts.kind != QS_ANGLE_OPERATOR)
        return Py_BuildValue("sn", parts.kind == QS_ANGLE_INPUT ? "inputs" : "weights",
                             (Py_ssize_t)parts.column);
    return Py_BuildValue("iNN", (int)parts.op, angle_bytes(parts.a), angle_bytes(parts.b));
}

PyMethodDef qs_py_operations_functions[] = {
    {"operations", operations, METH_O, NULL},
    {"inspect_angle", inspect_angle, METH_VARARGS, NULL},
    {0},
};
