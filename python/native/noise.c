/* Arrays and angles are passed as in circuit.c. */
#include "noise.h"

#include "circuit.h"
#include "errors.h"
#include "span.h"

static PyObject *channel(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    const char *name = NULL;
    span strengths, wires;
    if (!PyArg_ParseTuple(args, "O&sO&O&", qs_py_to_circuit, &circuit, &name, to_span, &strengths,
                          to_span, &wires))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_channel(circuit, name, strengths.data,
                                           COUNT(qs_angle, strengths), wires.data,
                                           COUNT(unsigned, wires), &err),
                        &err);
}

static PyObject *pauli_error(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    PyObject *strings = NULL;
    span probabilities;
    if (!PyArg_ParseTuple(args, "O&O!O&", qs_py_to_circuit, &circuit, &PyTuple_Type, &strings,
                          to_span, &probabilities))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(strings);
    if (!has_size(probabilities, count * sizeof(qs_angle), "probabilities"))
        return NULL;
    const char **paulis = (const char **)PyMem_Calloc(count, sizeof *paulis);
    if (!paulis)
        return PyErr_NoMemory();
    bool parsed = true;
    for (size_t i = 0; parsed && i < count; i++)
        parsed = PyArg_Parse(PyTuple_GetItem(strings, (Py_ssize_t)i), "s", &paulis[i]);
    PyObject *result = NULL;
    qs_error err;
    if (parsed)
        result = qs_py_result(
            qs_circuit_pauli_error(circuit, paulis, probabilities.data, count, &err), &err);
    PyMem_Free((void *)paulis);
    return result;
}

/* Whether an array holds `count` square matrices on these wires. With too many wires any array
 * passes, because the library refuses before it reads one. */
static bool has_matrices(span array, size_t count, size_t entry_bytes, span wires) {
    const size_t n_wires = COUNT(unsigned, wires);
    return n_wires > QS_MAX_UNITARY_WIRES ||
           has_size(array, count * entry_bytes << 2 * n_wires, "the array of entries");
}

static PyObject *kraus(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span matrices, wires;
    unsigned count = 0;
    if (!PyArg_ParseTuple(args, "O&O&IO&", qs_py_to_circuit, &circuit, to_span, &matrices, &count,
                          to_span, &wires) ||
        !has_matrices(matrices, count, 2 * sizeof(double), wires))
        return NULL;
    qs_error err;
    return qs_py_result(
        qs_circuit_kraus(circuit, matrices.data, count, wires.data, COUNT(unsigned, wires), &err),
        &err);
}

static PyObject *kraus_angles(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span real, imag, wires;
    unsigned count = 0;
    if (!PyArg_ParseTuple(args, "O&O&O&IO&", qs_py_to_circuit, &circuit, to_span, &real, to_span,
                          &imag, &count, to_span, &wires) ||
        !has_matrices(real, count, sizeof(qs_angle), wires) ||
        (imag.bytes && !has_size(imag, real.bytes, "imag")))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_kraus_angles(circuit, real.data, imag.bytes ? imag.data : NULL,
                                                count, wires.data, COUNT(unsigned, wires), &err),
                        &err);
}

static PyObject *mixed_state(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span real, imag, wires;
    if (!PyArg_ParseTuple(args, "O&O&O&O&", qs_py_to_circuit, &circuit, to_span, &real, to_span,
                          &imag, to_span, &wires) ||
        !has_matrices(real, 1, sizeof(qs_angle), wires) ||
        (imag.bytes && !has_size(imag, real.bytes, "imag")))
        return NULL;
    qs_error err;
    return qs_py_result(qs_circuit_mixed_state(circuit, real.data, imag.bytes ? imag.data : NULL,
                                               wires.data, COUNT(unsigned, wires), &err),
                        &err);
}

static PyObject *density_matrix(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    span wires;
    if (!PyArg_ParseTuple(args, "O&O&", qs_py_to_circuit, &circuit, to_span, &wires))
        return NULL;
    qs_error err;
    return qs_py_result(
        qs_circuit_density_matrix(circuit, wires.data, COUNT(unsigned, wires), &err), &err);
}

PyMethodDef qs_py_noise_functions[] = {
    {"channel", channel, METH_VARARGS, NULL},
    {"pauli_error", pauli_error, METH_VARARGS, NULL},
    {"kraus", kraus, METH_VARARGS, NULL},
    {"kraus_angles", kraus_angles, METH_VARARGS, NULL},
    {"mixed_state", mixed_state, METH_VARARGS, NULL},
    {"density_matrix", density_matrix, METH_VARARGS, NULL},
    {0},
};
