/* Making instances, and calling into them. No exception gets past this file. */
#include <stdlib.h>
#include <string.h>

#include "instance.h"

#define FILE_INPUT 257 /* Py_file_input */
#define LASTING_THREAD 16 /* calls in a row: more than a thread makes that is started for a single step */

#define DESCRIBE(name, format) {#name, format},
static const struct { const char *name, *format; } TABLE[] = {CALLS(DESCRIBE)};

/* FMI reserves '#' in a message. */
static void log_message(const Instance *instance, Status status, const char *category, const char *message) {
    char *escaped = instance->host.logger ? malloc(2 * strlen(message) + 1) : NULL, *to = escaped;
    if (!escaped) return;
    for (; *message; message++) {
        if (*message == '#' || (*message == '%' && instance->host.takes_formats)) *to++ = *message;
        *to++ = *message;
    }
    *to = '\0';
    instance->host.deliver(instance, status, category, escaped);
    free(escaped);
}

static void log_problem(const Instance *instance, Status status, const char *problem) {
    char message[PATH_SIZE];
    join(message, instance->name, ": ", problem, NULL);
    log_message(instance, status, status == STATUS_ERROR ? "logStatusError" : "logStatusWarning", message);
}

int enter(Instance *instance) {
    if (!instance || !Py_IsInitialized()) return 0;
    int is_foreign = !PyGILState_GetThisThreadState();
    instance->gil = PyGILState_Ensure();
    if (is_foreign) {
        /* Making a thread state for each call is slow, but one that is kept is never freed.
           So it is kept for the threads that prove to last. */
        unsigned long thread = PyThread_get_thread_native_id();
        instance->calls_from_thread = thread == instance->thread ? instance->calls_from_thread + 1 : 0;
        instance->thread = thread;
        if (instance->calls_from_thread >= LASTING_THREAD) PyGILState_Ensure();
    }
    return 1;
}

Status leave(Instance *instance, Status status) {
    PyObject *messages = PyList_Size(instance->messages) > 0 ? call(instance, CALL_take_messages) : NULL;
    for (ptrdiff_t i = 0; messages && i < PyList_Size(messages); i++) {
        const char *category, *text;
        int level;
        if (PyArg_ParseTuple(PyList_GetItem(messages, i), "iss", &level, &category, &text))
            log_message(instance, level, category, text);
        PyErr_Clear();
    }
    if (messages) Py_DecRef(messages);
    PyGILState_Release(instance->gil);
    return status;
}

static int bind_calls(Instance *instance, PyObject *table) {
    PyObject *calls[CALL_COUNT];
    for (int i = 0; i < CALL_COUNT; i++)
        if (!(calls[i] = PyDict_GetItemString(table, TABLE[i].name))) return 0;
    memcpy(instance->calls, calls, sizeof calls);
    return 1;
}

static int bind_short_cut(ShortCut *cut, PyObject *tuple, PyObject *none) {
    const char *kind;
    if (!PyArg_ParseTuple(tuple, "sOOOdd", &kind, &cut->attribute, &cut->read_from, &cut->write_to, &cut->min, &cut->max))
        return 0;
    cut->kind = *kind;
    if (cut->read_from == none) cut->read_from = NULL;
    if (cut->write_to == none) cut->write_to = NULL;
    return 1;
}

/* The list has one for each value reference, with the short cuts of its elements. */
static int bind_short_cuts(Instance *instance, PyObject *list) {
    ptrdiff_t count = PyObject_IsTrue(list) == 1 ? PyList_Size(list) : 0, total = 0;
    for (ptrdiff_t i = 0; i < count; i++) total += PyList_Size(PyList_GetItem(list, i));
    free(instance->short_cuts);
    free(instance->first_cuts);
    ShortCut *cut = instance->short_cuts = calloc((size_t)total + 1, sizeof(ShortCut));
    instance->first_cuts = calloc((size_t)count + 1, sizeof(size_t));
    instance->reference_count = 0;
    PyObject *none = Py_BuildValue("");
    Py_DecRef(none);
    for (ptrdiff_t i = 0; cut && instance->first_cuts && i < count; i++) {
        PyObject *elements = PyList_GetItem(list, i);
        for (ptrdiff_t k = 0; k < PyList_Size(elements); k++)
            if (!bind_short_cut(cut++, PyList_GetItem(elements, k), none)) return 1;
        instance->first_cuts[++instance->reference_count] = (size_t)(cut - instance->short_cuts);
    }
    return 1;
}

/* Follows an attribute of the Python instance, which `kept` holds on to. */
static int follow(Instance *instance, const char *name, PyObject **kept, int (*bind)(Instance *, PyObject *)) {
    PyObject *value = PyObject_GetAttrString(instance->self, name);
    int is_bound = value && (value == *kept || bind(instance, value));
    Py_DecRef(is_bound ? *kept : value);
    if (is_bound) *kept = value;
    PyErr_Clear();
    return is_bound;
}

static int refresh(Instance *instance) {
    return follow(instance, "calls", &instance->call_table, bind_calls) &&
           follow(instance, "short_cuts", &instance->short_cut_list, bind_short_cuts);
}

Status fail(Instance *instance, Call which) {
    PyObject *status = PyObject_CallFunction(instance->calls[CALL_fail], "sN", TABLE[which].name, take_exception());
    instance->failure = status ? (Status)PyLong_AsLongLong(status) : STATUS_ERROR;
    Py_DecRef(status);
    PyErr_Clear();
    refresh(instance);
    return instance->failure;
}

PyObject *call(Instance *instance, Call which, ...) {
    va_list list;
    va_start(list, which);
    PyObject *arguments = Py_VaBuildValue(TABLE[which].format, list);
    va_end(list);
    PyObject *result = arguments ? PyObject_CallObject(instance->calls[which], arguments) : NULL;
    Py_DecRef(arguments);
    instance->is_stale = 1;
    if (result) refresh(instance);
    else fail(instance, which);
    return result;
}

/* There are short cuts only while the instance is running. Until then, any call may bring them. */
PyObject *call_often(Instance *instance, Call which, PyObject *argument) {
    PyObject *result = PyErr_Occurred() ? NULL : PyObject_CallFunctionObjArgs(instance->calls[which], argument, NULL);
    Py_DecRef(argument);
    if (!result) fail(instance, which);
    else if (!instance->reference_count) refresh(instance);
    return result;
}

int evaluate(Instance *instance) {
    if (!(instance->host.is_exchange && instance->is_stale)) return 1;
    instance->is_stale = 0;
    return status_of(instance, call_often(instance, CALL_evaluate, PyBool_FromLong(instance->has_inputs))) == STATUS_OK;
}

Status status_of(Instance *instance, PyObject *result) {
    Py_DecRef(result);
    return result ? STATUS_OK : instance->failure;
}

Status refuse(Instance *instance, const char *reason) {
    return status_of(instance, call(instance, CALL_refuse, reason));
}

/* Runs the FMU's loader, which returns an Instance or, to refuse, a message. */
static PyObject *load(const char *resources, const char *name, const char *guid, const Host *host) {
    char path[PATH_SIZE];
    char *source = read_file(join(path, resources, "/loader.py", NULL));
    PyObject *code = Py_CompileString(source ? source : "", "loader.py", FILE_INPUT);
    free(source);
    PyObject *scope = code ? Py_BuildValue("{sssO}", "__name__", "loader", "__builtins__", PyEval_GetBuiltins()) : NULL;
    PyObject *ran = scope ? PyEval_EvalCode(code, scope, scope) : NULL;
    PyObject *instantiate = ran ? PyDict_GetItemString(scope, "instantiate") : NULL;
    PyObject *result = instantiate ? PyObject_CallFunction(instantiate, "yNN(iiiii)", resources, to_text(name), to_text(guid),
                                                           host->version, host->is_exchange, host->debug,
                                                           host->uses_events, host->may_return_early) : NULL;
    Py_DecRef(ran);
    Py_DecRef(scope);
    Py_DecRef(code);
    return result;
}

static void release_objects(Instance *instance) {
    PyObject *objects[] = {instance->call_table, instance->short_cut_list, instance->messages, instance->strings,
                           instance->self};
    for (size_t i = 0; i < sizeof objects / sizeof *objects; i++) Py_DecRef(objects[i]);
}

static void release_memory(Instance *instance) {
    if (!instance) return;
    free(instance->short_cuts);
    free(instance->first_cuts);
    free(instance->name);
    free(instance);
}

static int connect_to_python(Instance *instance, const char *guid, const char *uri) {
    char resources[PATH_SIZE], problem[PATH_SIZE];
    if (!find_resources(uri, resources)) {
        log_problem(instance, STATUS_ERROR, join(problem, "the FMU's resources are not at ", uri ? uri : "(null)", NULL));
        return 0;
    }
    int is_ready = ensure_python(resources, problem);
    if (*problem) log_problem(instance, is_ready ? STATUS_WARNING : STATUS_ERROR, problem);
    if (!is_ready || !enter(instance)) return 0;

    instance->self = load(resources, instance->name, guid, &instance->host);
    int is_attached = instance->self && refresh(instance) &&
                      (instance->messages = PyObject_GetAttrString(instance->self, "messages"));
    if (!is_attached) {
        PyObject *error = take_exception(), *shown = !instance->self && error ? PyObject_Repr(error) : NULL;
        PyObject *reason = instance->self ? instance->self : shown;
        const char *text = reason ? PyUnicode_AsUTF8AndSize(reason, NULL) : NULL;
        PyErr_Clear();
        log_problem(instance, STATUS_ERROR, text ? text : "the FMU's files are damaged. Build it again");
        Py_DecRef(shown);
        Py_DecRef(error);
        release_objects(instance);
    }
    PyGILState_Release(instance->gil);
    return is_attached;
}

Instance *create_instance(const Host *host, const char *name, const char *guid, const char *location) {
    if (!name) name = "";
    Instance *instance = calloc(1, sizeof *instance);
    if (instance && (instance->name = malloc(strlen(name) + 1))) {
        memcpy(instance->name, name, strlen(name) + 1);
        instance->host = *host;
        if (connect_to_python(instance, guid, location)) return instance;
    }
    release_memory(instance);
    return NULL;
}

void free_instance(Instance *instance) {
    if (enter(instance)) {
        Py_DecRef(PyObject_CallObject(instance->calls[CALL_free], NULL));
        PyErr_Clear();
        release_objects(instance);
        PyGILState_Release(instance->gil);
    }
    release_memory(instance);
}
