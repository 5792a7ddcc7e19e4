/* Setting and getting variables.

   While a block is stepping, its variables are plain attributes that can be written and read directly. That short cut
   takes only what is plainly right. Anything else goes to Python, which judges it. */
#include <float.h>
#include <stdbool.h>
#include <string.h>

#include "instance.h"

static const char *kind_of(Type type) {
    switch (type) {
    case REAL: return "Real";
    case INTEGER: return "Integer";
    case ENUMERATION: return "Enumeration";
    case STRING: return "String";
    default: return "Boolean";
    }
}

PyObject *to_text(const char *text) { return PyUnicode_DecodeUTF8(text, text ? (ptrdiff_t)strlen(text) : 0, "replace"); }

static PyObject *to_python(Type type, const void *values, size_t i) {
    switch (type) {
    case REAL: return PyFloat_FromDouble(((const double *)values)[i]);
    case INTEGER: return PyLong_FromLongLong(((const int32_t *)values)[i]);
    case ENUMERATION: return PyLong_FromLongLong(((const int64_t *)values)[i]);
    case BOOLEAN: return PyBool_FromLong(((const int *)values)[i]);
    case BOOL: return PyBool_FromLong(((const unsigned char *)values)[i]);
    default: return to_text(((const char *const *)values)[i]);
    }
}

/* Returns whether the value is one that FMI can carry. It may leave an exception pending if not. */
static int from_python(Type type, PyObject *value, void *values, size_t i) {
    if (type == STRING) return (((const char **)values)[i] = PyUnicode_AsUTF8AndSize(value, NULL)) != NULL;
    if (type == REAL) {
        double number = ((double *)values)[i] = PyFloat_AsDouble(value);
        return number >= -DBL_MAX && number <= DBL_MAX && !(number == -1 && PyErr_Occurred());
    }
    long long number = type == BOOLEAN || type == BOOL ? PyObject_IsTrue(value) : PyLong_AsLongLong(value);
    if (type == BOOL) ((bool *)values)[i] = number;
    else if (type == ENUMERATION) ((int64_t *)values)[i] = number;
    else ((int32_t *)values)[i] = (int32_t)number;
    return number >= INT32_MIN && number <= INT32_MAX && !(number == -1 && PyErr_Occurred());
}

static PyObject *list_of(Type type, const void *values, size_t count) {
    PyObject *list = PyList_New((ptrdiff_t)count);
    for (size_t i = 0; list && i < count; i++) PyList_SetItem(list, (ptrdiff_t)i, to_python(type, values, i));
    return list;
}

/* What to do with the short cut to the i-th value. It returns whether that has worked. */
typedef int Visit(Instance *, const ShortCut *, Type, void *values, size_t i);

/* Returns whether all values have short cuts, and each visit has worked. */
static inline int visit_all(Visit *visit, Instance *instance, Type type, const uint32_t *references, size_t count,
                            void *values, size_t size) {
    char kind = *kind_of(type);
    size_t i = 0;
    for (const uint32_t *at = references; count--; at++) {
        if (*at >= instance->reference_count) return 0;
        for (size_t index = instance->first_cuts[*at]; index < instance->first_cuts[*at + 1]; index++) {
            const ShortCut *cut = &instance->short_cuts[index];
            if (i == size || cut->kind != kind || !visit(instance, cut, type, values, i++)) return 0;
        }
    }
    return i == size;
}

static int write_one(Instance *instance, const ShortCut *cut, Type type, void *values, size_t i) {
    double number = type == REAL ? ((double *)values)[i] : type == INTEGER ? ((int32_t *)values)[i] : 0;
    if (!cut->write_to || type == ENUMERATION || !(number >= cut->min && number <= cut->max)) return 0;
    PyObject *value = to_python(type, values, i);
    int is_written = value && !PyObject_SetAttr(cut->write_to, cut->attribute, value);
    Py_DecRef(value);
    return is_written;
}

/* Whether a Real has its value already. */
static int is_set(Instance *instance, const ShortCut *cut, Type type, void *values, size_t i) {
    PyObject *old = cut->write_to ? PyObject_GetAttr(cut->write_to, cut->attribute) : NULL;
    int is_same = old && PyFloat_AsDouble(old) == ((double *)values)[i];
    Py_DecRef(old);
    PyErr_Clear();
    return is_same;
}

static int read_one(Instance *instance, const ShortCut *cut, Type type, void *values, size_t i) {
    PyObject *value = cut->read_from ? PyObject_GetAttr(cut->read_from, cut->attribute) : NULL;
    int is_read = value && from_python(type, value, values, i);
    if (type == STRING) PyList_SetItem(instance->strings, (ptrdiff_t)i, value);
    else Py_DecRef(value);
    return is_read;
}

static PyObject *keep_strings(Instance *instance, PyObject *list) {
    Py_DecRef(instance->strings);
    return instance->strings = list;
}

Status set_values(Instance *instance, Type type, const uint32_t *references, size_t count, const void *given, size_t size) {
    void *values = (void *)given;
    if ((count && !references) || (size && !values))
        return refuse(instance, "the references or values to set are a null pointer");
    /* Solvers often repeat a time with its inputs. */
    if (instance->host.is_exchange && !instance->is_stale && instance->has_inputs && type == REAL &&
        visit_all(is_set, instance, type, references, count, values, size))
        return STATUS_OK;
    instance->is_stale = instance->has_inputs = 1;
    if (visit_all(write_one, instance, type, references, count, values, size)) return STATUS_OK;
    PyErr_Clear();
    return status_of(instance, call(instance, CALL_set_values, kind_of(type), list_of(INTEGER, references, count),
                                    list_of(type, values, size)));
}

Status get_values(Instance *instance, Type type, const uint32_t *references, size_t count, void *values, size_t size) {
    if ((count && !references) || (size && !values))
        return refuse(instance, "the references or values to get are a null pointer");
    if (!evaluate(instance)) return instance->failure;
    int has_room = type != STRING || keep_strings(instance, PyList_New((ptrdiff_t)size));
    if (has_room && visit_all(read_one, instance, type, references, count, values, size)) return STATUS_OK;
    PyErr_Clear();
    PyObject *list = call(instance, CALL_get_values, kind_of(type), list_of(INTEGER, references, count), (ptrdiff_t)size);
    Status status = list ? STATUS_OK : STATUS_ERROR;
    for (size_t i = 0; status == STATUS_OK && i < size; i++)
        if (!from_python(type, PyList_GetItem(list, (ptrdiff_t)i), values, i) && PyErr_Occurred())
            status = fail(instance, CALL_get_values);
    if (type == STRING) keep_strings(instance, list);
    else Py_DecRef(list);
    return status;
}
