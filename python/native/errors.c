#include "errors.h"

static PyObject *device_error;

int qs_py_add_errors(PyObject *module) {
    device_error = PyErr_NewExceptionWithDoc(
        "qshard.DeviceError", "A device is missing, has failed or lacks the call's precision.",
        PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "DeviceError", device_error);
}

PyObject *qs_py_raise(qs_status status, const qs_error *err) {
    PyObject *type = PyExc_ValueError;
    if (status == QS_ERR_MEMORY)
        type = PyExc_MemoryError;
    else if (status == QS_ERR_DEVICE)
        type = device_error;
    /* Unlike PyErr_SetString, this accepts a message that was cut inside a UTF-8 character. */
    return PyErr_Format(type, "%s", err->message);
}

PyObject *qs_py_result(qs_status status, const qs_error *err) {
    return status == QS_OK ? Py_NewRef(Py_None) : qs_py_raise(status, err);
}
