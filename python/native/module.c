/* qshard._native, the extension module that wraps the C API. _native.pyi gives its signatures.
 *
 * One build must run on every Python from 3.11 on, whichever version's headers it was compiled
 * with. Newer headers break that promise for two features, so no file here uses either:
 * - Argument formats with a hash sign. Newer headers link them to functions that refuse such
 * formats in Python 3.11 and 3.12.
 * - The macros that return None or a boolean. Newer headers omit the new reference that 3.11 needs.
 */
#include "circuit.h"
#include "errors.h"
#include "noise.h"
#include "operations.h"
#include "qasm.h"
#include "run.h"
#include "simulator.h"
#include "xla.h"

enum { MAX_DEVICES = 256 }; /* the most that are listed for one backend */

static bool append_devices(PyObject *list, const char *backend, qs_device_info *infos) {
    size_t count = 0;
    PyThreadState *thread = PyEval_SaveThread(); /* a driver takes seconds to load */
    (void)qs_backend_devices(backend, infos, MAX_DEVICES, &count, NULL);
    PyEval_RestoreThread(thread);
    for (size_t i = 0; i < count && i < MAX_DEVICES; i++) {
        PyObject *item = Py_BuildValue("syK", infos[i].name, infos[i].description,
                                       (unsigned long long)infos[i].memory);
        const bool appended = item && PyList_Append(list, item) == 0;
        Py_XDECREF(item);
        if (!appended)
            return false;
    }
    return true;
}

static PyObject *devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    qs_device_info *infos = PyMem_Calloc(MAX_DEVICES, sizeof *infos);
    if (!infos)
        return PyErr_NoMemory();
    PyObject *list = PyList_New(0);
    for (size_t backend = 0; list && qs_backend_name(backend); backend++)
        if (!append_devices(list, qs_backend_name(backend), infos))
            Py_CLEAR(list);
    PyMem_Free(infos);
    return list;
}

static PyMethodDef functions[] = {{"devices", devices, METH_NOARGS, NULL}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "qshard._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        (qs_py_add_errors(module) < 0 ||
         PyModule_AddFunctions(module, qs_py_circuit_functions) < 0 ||
         PyModule_AddFunctions(module, qs_py_noise_functions) < 0 ||
         PyModule_AddFunctions(module, qs_py_operations_functions) < 0 ||
         PyModule_AddFunctions(module, qs_py_qasm_functions) < 0 ||
         PyModule_AddFunctions(module, qs_py_simulator_functions) < 0 ||
         PyModule_AddFunctions(module, qs_py_run_functions) < 0 ||
         PyModule_AddFunctions(module, qs_py_xla_functions) < 0 ||
         PyModule_AddStringConstant(module, "VERSION", qs_version()) < 0 ||
         PyModule_AddIntConstant(module, "MAX_WIRES", QS_MAX_WIRES) < 0 ||
         PyModule_AddIntConstant(module, "MAX_DECLARED_WIRES", QS_MAX_DECLARED_WIRES) < 0 ||
         PyModule_AddIntConstant(module, "MAX_MIXED_WIRES", QS_MAX_MIXED_WIRES) < 0 ||
         PyModule_AddIntConstant(module, "MAX_SHOTS", QS_MAX_SHOTS) < 0 ||
         PyModule_AddIntConstant(module, "UNHELD_BYTES", QS_PY_UNHELD_BYTES) < 0 ||
         PyModule_AddIntConstant(module, "MAX_UNITARY_WIRES", QS_MAX_UNITARY_WIRES) < 0))
        Py_CLEAR(module);
    return module;
}
