#include "qasm.h"

#include "circuit.h"
#include "errors.h"

static PyObject *from_qasm(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *bytes = NULL, *names = NULL;
    int any_order = 0;
    if (!PyArg_ParseTuple(args, "SO!p", &bytes, &PyTuple_Type, &names, &any_order))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(names);
    const char **inputs = (const char **)PyMem_Calloc(count, sizeof *inputs);
    if (!inputs)
        return PyErr_NoMemory();
    bool parsed = true;
    for (size_t i = 0; parsed && i < count; i++)
        parsed = PyArg_Parse(PyTuple_GetItem(names, (Py_ssize_t)i), "s", &inputs[i]);
    PyObject *result = NULL;
    if (parsed) {
        const char *text = PyBytes_AsString(bytes);
        const size_t length = (size_t)PyBytes_Size(bytes);
        const qs_qasm_options options = {
            .inputs = inputs, .n_inputs = count, .any_order = any_order};
        qs_circuit *circuit = NULL;
        qs_error err;
        PyThreadState *thread = PyEval_SaveThread(); /* no other thread has this circuit yet */
        const qs_status status = qs_circuit_from_qasm(text, length, &options, &circuit, &err);
        PyEval_RestoreThread(thread);
        result = status == QS_OK ? qs_py_from_circuit(circuit) : qs_py_raise(status, &err);
    }
    PyMem_Free((void *)inputs);
    return result;
}

static PyObject *to_qasm(PyObject *Py_UNUSED(module), PyObject *capsule) {
    qs_circuit *circuit = NULL;
    if (!qs_py_to_circuit(capsule, &circuit))
        return NULL;
    size_t length = 0;
    qs_error err;
    qs_status status = qs_circuit_to_qasm(circuit, NULL, 0, &length, &err);
    if (status != QS_OK)
        return qs_py_raise(status, &err);
    char *text = PyMem_Malloc(length + 1);
    if (!text)
        return PyErr_NoMemory();
    status = qs_circuit_to_qasm(circuit, text, length + 1, &length, &err);
    PyObject *result = status == QS_OK ? PyUnicode_FromString(text) : qs_py_raise(status, &err);
    PyMem_Free(text);
    return result;
}

static PyObject *column_name(PyObject *Py_UNUSED(module), PyObject *args) {
    qs_circuit *circuit = NULL;
    int weights = 0;
    Py_ssize_t column = 0;
    if (!PyArg_ParseTuple(args, "O&pn", qs_py_to_circuit, &circuit, &weights, &column))
        return NULL;
    return Py_BuildValue(
        "z", (weights ? qs_circuit_weight_name : qs_circuit_input_name)(circuit, (size_t)column));
}

PyMethodDef qs_py_qasm_functions[] = {
    {"from_qasm", from_qasm, METH_VARARGS, NULL},
    {"to_qasm", to_qasm, METH_O, NULL},
    {"column_name", column_name, METH_VARARGS, NULL},
    {0},
};
