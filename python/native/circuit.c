/* Python passes each array as bytes in the library's own layout, and an angle as the bytes of its
 * qs_angle. Every function holds the GIL throughout, so no two threads ever use one circuit at
 * once. */
#include "circuit.h"

#include "errors.h"
#include "span.h"

#include <string.h>

static const char CAPSULE[] = "qshard.circuit";

int qs_py_to_angle(PyObject *bytes, void *out) {
    span array;
    if (!to_span(bytes, &array) || !has_size(array, sizeof(qs_angle), "an angle"))
        return 0;
    memcpy(out, array.data, sizeof(qs_angle));
    return 1;
}

/* The "O&" converter to qs_modifiers, from the tuple (controls, inverse). */
static int to_modifiers(PyObject *pair, void *out) {
    span controls;
    int inverse = 0;
    if (!PyArg_ParseTuple(pair, "O&p", to_span, &controls, &inverse))
        return 0;
    *(qs_modifiers *)out = (qs_modifiers){
        .controls = controls.data, .n_controls = COUNT(qs_control, controls), .inverse = inverse};
    return 1;
}

int qs_py_to_circuit(PyObject *capsule, void *out) {
    return (*(qs_circuit **)out = PyCapsule_GetPointer(capsule, CAPSULE)) != NULL;
}

static void destroy(PyObject *capsule) {
    qs_circuit_destroy(PyCapsule_GetPointer(capsule, CAPSULE));
}

PyObject *qs_py_from_circuit(qs_circuit *circuit) {
    PyObject *capsule = PyCapsule_New(circuit, CAPSULE, destroy);
    if (!capsule)
        qs_circuit_destroy(circuit);
    return capsule;
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *args) {
    int n_wires = 0;
    if (!PyArg_ParseTuple(args, "i", &n_wires))
        return NULL;
    qs_circuit *circuit = NULL;
    qs_error err;
    const qs_status status = qs_circuit_create((unsigned)n_wires, &circuit, &err);
    return status == QS_OK ? qs_py_from_circuit(circuit) : qs_py_raise(status, &err);
}

static PyObject *sizes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    qs_circuit *circuit = NULL;
    if (!qs_py_to_circuit(capsule, &circuit))
        return NULL;
    return Py_BuildValue("IInnn", qs_circuit_n_wires(circuit), qs_circuit_n_bits(circuit),
                         (Py_ssize_t)qs_circuit_n_inputs(circuit),
                         (Py_ssize_t)qs_circuit_n_weights(circuit),
                         (Py_ssize_t)qs_circuit_n_outputs(circuit));
}

static PyObject *angles_result(qs_status status, const qs_angle *angles, size_t count,
                               const qs_error *err) {
    if (status != QS_OK)
        return qs_py_raise(status, err);
    return PyBytes_FromStringAndSize((const char *)angles, (Py_ssize_t)(count * sizeof *angles));
}

static PyObject *columns(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    int weights = 0;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(args, "O&pn", qs_py_to_circuit, &circuit, &weights, &count))
        return NULL;
    qs_angle *angles = PyMem_Calloc((size_t)count, sizeof *angles);
    if (!angles)
        return PyErr_NoMemory();
    qs_error err;
    const qs_status status =
        (weights ? qs_circuit_weights : qs_circuit_inputs)(circuit, (size_t)count, angles, &err);
    PyObject *result = angles_result(status, angles, (size_t)count, &err);
    PyMem_Free(angles);
    return result;
}

static PyObject *constant(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    double value = 0;
    if (!PyArg_ParseTuple(args, "O&d", qs_py_to_circuit, &circuit, &value))
        return NULL;
    qs_angle angle;
    qs_error err;
    return angles_result(qs_angle_constant(circuit, value, &angle, &err), &angle, 1, &err);
}

static PyObject *operate(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    int op = 0;
    qs_angle a, b = {0}, angle;
    if (!PyArg_ParseTuple(args, "O&iO&|O&", qs_py_to_circuit, &circuit, &op, qs_py_to_angle, &a,
                          qs_py_to_angle, &b))
        return NULL;
    qs_error err;
    const qs_status status = PyTuple_Size(args) == 4
                                 ? qs_angle_binary(circuit, (qs_operator)op, a, b, &angle, &err)
                                 : qs_angle_unary(circuit, (qs_operator)op, a, &angle, &err);
    return angles_result(status, &angle, 1, &err);
}

static PyObject *amplitudes(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span real, imag, wires;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", qs_py_to_circuit, &circuit, to_span, &real, to_span,
                          &imag, to_span, &wires) ||
        (imag.bytes && !has_size(imag, real.bytes, "imag")))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_amplitudes(circuit, real.data, imag.bytes ? imag.data : NULL,
                                              COUNT(qs_angle, real), wires.data,
                                              COUNT(unsigned, wires), &err),
                        &err);
}

static PyObject *basis_state(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span bits, wires;
    if (!PyArg_ParseTuple(args, "O&O&O&", qs_py_to_circuit, &circuit, to_span, &bits, to_span,
                          &wires) ||
        !has_size(bits, COUNT(unsigned, wires) * sizeof(qs_angle), "bits"))
        return NULL;
    qs_error err;
    return qs_py_result(
        qs_circuit_basis_state(circuit, bits.data, wires.data, COUNT(unsigned, wires), &err), &err);
}

static PyObject *gate(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    const char *name = NULL;
    span angles, wires;
    qs_modifiers modifiers;
    if (!PyArg_ParseTuple(args, "O&sO&O&O&", qs_py_to_circuit, &circuit, &name, to_span, &angles,
                          to_span, &wires, to_modifiers, &modifiers))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_gate(circuit, name, angles.data, COUNT(qs_angle, angles),
                                        wires.data, COUNT(unsigned, wires), &modifiers, &err),
                        &err);
}

static PyObject *unitary(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span matrix, wires;
    qs_modifiers modifiers;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", qs_py_to_circuit, &circuit, to_span, &matrix, to_span,
                          &wires, to_modifiers, &modifiers))
        return NULL;
    /* With too many wires, the library refuses before it reads the matrix. */
    const size_t n_wires = COUNT(unsigned, wires);
    if (n_wires <= QS_MAX_UNITARY_WIRES &&
        !has_size(matrix, 2 * sizeof(double) << 2 * n_wires, "matrix"))
        return NULL;
    qs_error err;
    return qs_py_result(
        qs_circuit_unitary(circuit, matrix.data, wires.data, n_wires, &modifiers, &err), &err);
}

static PyObject *unitary_angles(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span real, imag, wires;
    qs_modifiers modifiers;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&", qs_py_to_circuit, &circuit, to_span, &real, to_span,
                          &imag, to_span, &wires, to_modifiers, &modifiers) ||
        (imag.bytes && !has_size(imag, real.bytes, "imag")))
        return NULL;
    const size_t n_wires = COUNT(unsigned, wires);
    if (n_wires <= QS_MAX_UNITARY_WIRES && !has_size(real, sizeof(qs_angle) << 2 * n_wires, "real"))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_unitary_angles(circuit, real.data, imag.bytes ? imag.data : NULL,
                                                  wires.data, n_wires, &modifiers, &err),
                        &err);
}

static PyObject *pauli_rotation(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    qs_angle angle;
    const char *paulis = NULL;
    qs_modifiers modifiers;
    if (!PyArg_ParseTuple(args, "O&O&sO&", qs_py_to_circuit, &circuit, qs_py_to_angle, &angle,
                          &paulis, to_modifiers, &modifiers))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_pauli_rotation(circuit, angle, paulis, &modifiers, &err), &err);
}

static PyObject *expval(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    PyObject *pairs = NULL;
    if (!PyArg_ParseTuple(args, "O&O!", qs_py_to_circuit, &circuit, &PyTuple_Type, &pairs))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(pairs);
    qs_term *terms = PyMem_Calloc((size_t)count, sizeof *terms);
    if (!terms)
        return PyErr_NoMemory();
    bool parsed = true;
    for (Py_ssize_t i = 0; parsed && i < count; i++)
        parsed = PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "sd", &terms[i].paulis,
                                  &terms[i].coefficient);
    qs_error err;
    PyObject *result =
        parsed ? qs_py_result(qs_circuit_expval_sum(circuit, terms, (size_t)count, &err), &err)
               : NULL;
    PyMem_Free(terms);
    return result;
}

static PyObject *probs(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span wires;
    if (!PyArg_ParseTuple(args, "O&O&", qs_py_to_circuit, &circuit, to_span, &wires))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_probs(circuit, wires.data, COUNT(unsigned, wires), &err), &err);
}

static PyObject *bit_probs(PyObject *Py_UNUSED(module), PyObject *capsule) {
    qs_circuit *circuit = NULL;
    if (!qs_py_to_circuit(capsule, &circuit))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_bit_probs(circuit, &err), &err);
}

static PyObject *state(PyObject *Py_UNUSED(module), PyObject *capsule) {
    qs_circuit *circuit = NULL;
    if (!qs_py_to_circuit(capsule, &circuit))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_state(circuit, &err), &err);
}

PyMethodDef qs_py_circuit_functions[] = {
    {"circuit", create, METH_VARARGS, NULL},
    {"sizes", sizes, METH_O, NULL},
    {"columns", columns, METH_VARARGS, NULL},
    {"constant", constant, METH_VARARGS, NULL},
    {"operate", operate, METH_VARARGS, NULL},
    {"amplitudes", amplitudes, METH_VARARGS, NULL},
    {"basis_state", basis_state, METH_VARARGS, NULL},
    {"gate", gate, METH_VARARGS, NULL},
    {"unitary", unitary, METH_VARARGS, NULL},
    {"unitary_angles", unitary_angles, METH_VARARGS, NULL},
    {"pauli_rotation", pauli_rotation, METH_VARARGS, NULL},
    {"expval", expval, METH_VARARGS, NULL},
    {"probs", probs, METH_VARARGS, NULL},
    {"bit_probs", bit_probs, METH_O, NULL},
    {"state", state, METH_O, NULL},
    {0},
};
