/* Setting and getting variables.

   While a block is stepping, its variables are plain attributes that can be written and read directly. That short cut
   takes only what is plainly right. Anything else goes to Python, which judges it. */
#include <float.h>
#include <limits.h>
#include <string.h>

#include "instance.h"

static const char *type_name(Type type) {
    return type == REAL ? "Real" : type == INTEGER ? "Integer" : type == BOOLEAN ? "Boolean" : "String";
}

PyObject *to_text(const char *text) { return PyUnicode_DecodeUTF8(text, text ? (ptrdiff_t)strlen(text) : 0, "replace"); }

static PyObject *to_python(Type type, const void *values, size_t i) {
    if (type == REAL) return PyFloat_FromDouble(((const double *)values)[i]);
    if (type == STRING) return to_text(((const char *const *)values)[i]);
    int value = ((const int *)values)[i];
    return type == BOOLEAN ? PyBool_FromLong(value) : PyLong_FromLongLong(value);
}

/* Returns whether the value is one that FMI can carry. It may leave an exception pending if not. */
static int from_python(Type type, PyObject *value, void *values, size_t i) {
    if (type == STRING) return (((const char **)values)[i] = PyUnicode_AsUTF8AndSize(value, NULL)) != NULL;
    if (type == REAL) {
        double number = ((double *)values)[i] = PyFloat_AsDouble(value);
        return number >= -DBL_MAX && number <= DBL_MAX && !(number == -1 && PyErr_Occurred());
    }
    long long number = type == BOOLEAN ? PyObject_IsTrue(value) : PyLong_AsLongLong(value);
    ((int *)values)[i] = (int)number;
    return number >= INT_MIN && number <= INT_MAX && !(number == -1 && PyErr_Occurred());
}

static PyObject *list_of(Type type, const void *values, size_t count) {
    PyObject *list = PyList_New((ptrdiff_t)count);
    for (size_t i = 0; list && i < count; i++) PyList_SetItem(list, (ptrdiff_t)i, to_python(type, values, i));
    return list;
}

static const ShortCut *short_cut(const Instance *instance, Type type, fmi2ValueReference reference) {
    int is_known = reference < instance->short_cut_count && instance->short_cuts[reference].type == type;
    return is_known ? &instance->short_cuts[reference] : NULL;
}

static int set_directly(Instance *instance, Type type, const fmi2ValueReference *references, size_t count,
                        const void *values) {
    for (size_t i = 0; i < count; i++) {
        const ShortCut *cut = short_cut(instance, type, references[i]);
        if (!cut || !cut->write_to) return 0;
        double number = type == REAL ? ((const fmi2Real *)values)[i] : type == INTEGER ? ((const fmi2Integer *)values)[i] : 0;
        if (!(number >= cut->min && number <= cut->max)) return 0;
        PyObject *value = to_python(type, values, i);
        int failed = !value || PyObject_SetAttr(cut->write_to, cut->attribute, value);
        Py_DecRef(value);
        if (failed) return 0;
    }
    return 1;
}

/* Whether these Reals have these values already. */
static int are_set(const Instance *instance, const fmi2ValueReference *references, size_t count, const fmi2Real *values) {
    for (size_t i = 0; i < count; i++) {
        const ShortCut *cut = short_cut(instance, REAL, references[i]);
        PyObject *old = cut && cut->write_to ? PyObject_GetAttr(cut->write_to, cut->attribute) : NULL;
        int is_same = old && PyFloat_AsDouble(old) == values[i];
        Py_DecRef(old);
        PyErr_Clear();
        if (!is_same) return 0;
    }
    return 1;
}

static PyObject *keep_strings(Instance *instance, PyObject *list) {
    Py_DecRef(instance->strings);
    return instance->strings = list;
}

static int get_directly(Instance *instance, Type type, const fmi2ValueReference *references, size_t count, void *values) {
    if (type == STRING && !keep_strings(instance, PyList_New((ptrdiff_t)count))) return 0;
    for (size_t i = 0; i < count; i++) {
        const ShortCut *cut = short_cut(instance, type, references[i]);
        PyObject *value = cut && cut->read_from ? PyObject_GetAttr(cut->read_from, cut->attribute) : NULL;
        int is_read = value && from_python(type, value, values, i);
        if (type == STRING) PyList_SetItem(instance->strings, (ptrdiff_t)i, value);
        else Py_DecRef(value);
        if (!is_read) return 0;
    }
    return 1;
}

fmi2Status set_values(Instance *instance, Type type, const fmi2ValueReference *references, size_t count, const void *values) {
    if (count && !(references && values)) return refuse(instance, "the references or values to set are a null pointer");
    /* Solvers often repeat a time with its inputs. */
    if (!instance->is_stale && instance->has_inputs && type == REAL && are_set(instance, references, count, values))
        return fmi2OK;
    instance->is_stale = instance->has_inputs = 1;
    if (set_directly(instance, type, references, count, values)) return fmi2OK;
    PyErr_Clear();
    return status_of(instance, call(instance, CALL_set_values, type_name(type), list_of(INTEGER, references, count),
                                    list_of(type, values, count)));
}

fmi2Status get_values(Instance *instance, Type type, const fmi2ValueReference *references, size_t count, void *values) {
    if (count && !(references && values)) return refuse(instance, "the references or values to get are a null pointer");
    if (!evaluate(instance)) return instance->failure;
    if (get_directly(instance, type, references, count, values)) return fmi2OK;
    PyErr_Clear();
    PyObject *list = call(instance, CALL_get_values, type_name(type), list_of(INTEGER, references, count));
    fmi2Status status = list ? fmi2OK : fmi2Error;
    for (size_t i = 0; status == fmi2OK && i < count; i++)
        if (!from_python(type, PyList_GetItem(list, (ptrdiff_t)i), values, i) && PyErr_Occurred())
            status = fail(instance, CALL_get_values);
    if (type == STRING) keep_strings(instance, list);
    else Py_DecRef(list);
    return status;
}
