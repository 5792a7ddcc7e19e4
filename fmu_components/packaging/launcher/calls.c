/* The calls that both versions of the standard have, with their arguments and results turned into Python's. */
#include <string.h>

#include "instance.h"

Status take_real(Instance *c, PyObject *result, double *out) {
    if (result) *out = PyFloat_AsDouble(result);
    return status_of(c, result);
}

Status set_debug_logging(Instance *c, int debug, const char *const *categories, size_t count) {
    PyObject *list = PyList_New(categories ? (ptrdiff_t)count : 0);
    for (size_t i = 0; list && categories && i < count; i++) PyList_SetItem(list, (ptrdiff_t)i, to_text(categories[i]));
    return status_of(c, call(c, CALL_set_debug_logging, debug, list));
}

static PyObject *optional(int is_defined, double value) { return Py_BuildValue(is_defined ? "d" : "", value); }

Status set_up(Instance *c, double start, int has_stop, double stop, int has_tolerance, double tolerance) {
    return status_of(c, call(c, CALL_set_up, start, optional(has_stop, stop), optional(has_tolerance, tolerance)));
}

/* Saved states */

static long long handle_of(void *state) { return (long long)(intptr_t)state; }

static Status take_handle(Instance *c, PyObject *result, void **out) {
    if (result) *out = (void *)(intptr_t)PyLong_AsLongLong(result);
    return status_of(c, result);
}

Status get_state(Instance *c, void **state) {
    return state ? take_handle(c, call(c, CALL_get_state, handle_of(*state)), state) : NULL_POINTER;
}

Status set_state(Instance *c, void *state) { return status_of(c, call(c, CALL_set_state, handle_of(state))); }

Status free_state(Instance *c, void **state) {
    /* fmusim passes the state itself, and not its address. A handle is odd, which no such address is. */
    if (handle_of(state) % 2) return status_of(c, call(c, CALL_free_state, handle_of(state)));
    Status status = status_of(c, call(c, CALL_free_state, handle_of(state ? *state : NULL)));
    if (state) *state = NULL;
    return status;
}

/* Gives the size of a state's bytes, and copies them to `out` unless that is NULL. */
static Status state_bytes(Instance *c, void *state, void *out, size_t *size) {
    PyObject *bytes = call(c, CALL_serialize, handle_of(state));
    char *data;
    ptrdiff_t length;
    if (!bytes) return STATUS_ERROR;
    PyBytes_AsStringAndSize(bytes, &data, &length);
    Status status = out && *size < (size_t)length ? refuse(c, "the buffer is too small for the state") : STATUS_OK;
    if (out && status == STATUS_OK) memcpy(out, data, (size_t)length);
    *size = (size_t)length;
    Py_DecRef(bytes);
    return status;
}

Status measure_state(Instance *c, void *state, size_t *size) {
    return size ? state_bytes(c, state, NULL, size) : NULL_POINTER;
}

Status serialize(Instance *c, void *state, void *bytes, size_t size) {
    return bytes ? state_bytes(c, state, bytes, &size) : NULL_POINTER;
}

Status deserialize(Instance *c, const void *bytes, size_t size, void **state) {
    if (!(bytes && state)) return NULL_POINTER;
    return take_handle(c, call(c, CALL_deserialize, PyBytes_FromStringAndSize(bytes, (ptrdiff_t)size)), state);
}

/* Co-Simulation */

/* There are short cuts only while the instance is running. A step does not change that, so it does without `call`. */
Status do_step(Instance *c, double time, double step) {
    if (!(c->reference_count && !c->host.is_exchange) && status_of(c, call(c, CALL_require_running))) return c->failure;
    PyObject *first = PyFloat_FromDouble(time), *second = PyFloat_FromDouble(step);
    PyObject *dt = first && second ? PyObject_CallFunctionObjArgs(c->calls[CALL_advance_clock], first, second, NULL) : NULL;
    PyObject *result = dt ? PyObject_CallFunctionObjArgs(c->calls[CALL_step], dt, NULL) : NULL;
    Py_DecRef(first);
    Py_DecRef(second);
    Py_DecRef(dt);
    return result ? status_of(c, result) : fail(c, CALL_step);
}

/* Model Exchange, and events */

Status set_time(Instance *c, double time) {
    c->has_inputs &= time == c->time;
    c->time = time;
    PyObject *has_moved = call_often(c, CALL_set_time, PyFloat_FromDouble(time));
    c->is_stale |= !has_moved || PyObject_IsTrue(has_moved);
    return status_of(c, has_moved);
}

/* Makes a call that needs the outputs to be up to date for the present time and inputs. */
static PyObject *call_evaluated(Instance *c, Call which) { return evaluate(c) ? call_often(c, which, NULL) : NULL; }

Status get_event_indicator(Instance *c, double *indicator) {
    return indicator ? take_real(c, call_evaluated(c, CALL_event_indicator), indicator) : NULL_POINTER;
}

Status complete_step(Instance *c, int *wants_event) {
    PyObject *result = call_evaluated(c, CALL_completed_integrator_step);
    *wants_event = result && PyObject_IsTrue(result);
    return status_of(c, result);
}

Status enter_event_mode(Instance *c) { return status_of(c, evaluate(c) ? call(c, CALL_enter_event_mode) : NULL); }

Status update_discrete_states(Instance *c, int *needs_more, int *has_next_time, double *next_time) {
    PyObject *result = call_evaluated(c, CALL_new_discrete_states);
    if (result) PyArg_ParseTuple(result, "ppd", needs_more, has_next_time, next_time);
    return status_of(c, result);
}
