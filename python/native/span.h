/* An array that Python passes as bytes, in the library's own layout. */
#ifndef QS_PYTHON_SPAN_H
#define QS_PYTHON_SPAN_H

#include <Python.h>

#include <stdbool.h>

typedef struct span {
    const void *data;
    size_t bytes;
} span;

#define COUNT(type, array) ((array).bytes / sizeof(type))

/* The "O&" converter from bytes to a span. */
static inline int to_span(PyObject *bytes, void *out) {
    char *data = NULL;
    Py_ssize_t size = 0;
    if (PyBytes_AsStringAndSize(bytes, &data, &size) < 0)
        return 0;
    *(span *)out = (span){data, (size_t)size};
    return 1;
}

/* Sets an exception if the result is false. */
static inline bool has_size(span array, size_t bytes, const char *name) {
    if (array.bytes != bytes)
        PyErr_Format(PyExc_ValueError, "%s has %zu bytes; it needs %zu", name, array.bytes, bytes);
    return array.bytes == bytes;
}

#endif
