/* The FMI 2.0 functions. Each forwards to the instance in Python. */
#include <stdint.h>
#include <string.h>

#include "instance.h"

/* Evaluates a status with the interpreter entered. */
#define ENTERED(status) (enter(c) ? leave(c, status) : fmi2Error)
#define FORWARD(...) ENTERED(status_of(c, call(c, __VA_ARGS__)))
#define NULL_POINTER refuse(c, "an argument is a null pointer")

static fmi2Status take_real(Instance *c, PyObject *result, fmi2Real *out) {
    if (result) *out = PyFloat_AsDouble(result);
    return status_of(c, result);
}

static fmi2Status take_handle(Instance *c, PyObject *result, fmi2FMUstate *out) {
    if (result) *out = (void *)(intptr_t)PyLong_AsLongLong(result);
    return status_of(c, result);
}

static long long handle_of(fmi2FMUstate state) { return (long long)(intptr_t)state; }

static PyObject *optional(fmi2Boolean is_defined, fmi2Real value) { return Py_BuildValue(is_defined ? "d" : "", value); }

static PyObject *list_of(const fmi2String texts[], size_t count) {
    PyObject *list = PyList_New((ptrdiff_t)count);
    for (size_t i = 0; list && i < count; i++) {
        const char *text = texts[i] ? texts[i] : "";
        PyList_SetItem(list, (ptrdiff_t)i, PyUnicode_DecodeUTF8(text, (ptrdiff_t)strlen(text), "replace"));
    }
    return list;
}

/* Both kinds */

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type kind, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean debug) {
    return create_instance(name, kind == fmi2ModelExchange, guid, resources, callbacks, debug);
}

void fmi2FreeInstance(fmi2Component c) { free_instance(c); }

fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean debug, size_t count, const fmi2String categories[]) {
    return FORWARD(CALL_set_debug_logging, debug, list_of(categories, categories ? count : 0));
}

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop) {
    return FORWARD(CALL_set_up, start, optional(has_stop, stop), optional(has_tolerance, tolerance));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component c) { return FORWARD(CALL_enter_initialization); }
fmi2Status fmi2ExitInitializationMode(fmi2Component c) { return FORWARD(CALL_exit_initialization); }
fmi2Status fmi2Terminate(fmi2Component c) { return FORWARD(CALL_terminate); }
fmi2Status fmi2Reset(fmi2Component c) { return FORWARD(CALL_reset); }

#define ACCESSORS(Name, TYPE)                                                                                      \
    fmi2Status fmi2Set##Name(fmi2Component c, const fmi2ValueReference at[], size_t count, const fmi2##Name in[]) { \
        return ENTERED(set_values(c, TYPE, at, count, in));                                                        \
    }                                                                                                              \
    fmi2Status fmi2Get##Name(fmi2Component c, const fmi2ValueReference at[], size_t count, fmi2##Name out[]) {     \
        return ENTERED(get_values(c, TYPE, at, count, out));                                                       \
    }
ACCESSORS(Real, REAL)
ACCESSORS(Integer, INTEGER)
ACCESSORS(Boolean, BOOLEAN)
ACCESSORS(String, STRING)

fmi2Status fmi2GetFMUstate(fmi2Component c, fmi2FMUstate *state) {
    return ENTERED(state ? take_handle(c, call(c, CALL_get_state, handle_of(*state)), state) : NULL_POINTER);
}

fmi2Status fmi2SetFMUstate(fmi2Component c, fmi2FMUstate state) { return FORWARD(CALL_set_state, handle_of(state)); }

fmi2Status fmi2FreeFMUstate(fmi2Component c, fmi2FMUstate *state) {
    fmi2Status status = FORWARD(CALL_free_state, handle_of(state ? *state : NULL));
    if (state) *state = NULL;
    return status;
}

/* Gives the size of a state's bytes, and copies them to `out` unless that is NULL. */
static fmi2Status serialize(Instance *c, fmi2FMUstate state, fmi2Byte *out, size_t *size) {
    PyObject *bytes = call(c, CALL_serialize, handle_of(state));
    char *data;
    ptrdiff_t length;
    if (!bytes) return fmi2Error;
    PyBytes_AsStringAndSize(bytes, &data, &length);
    fmi2Status status = out && *size < (size_t)length ? refuse(c, "the buffer is too small for the state") : fmi2OK;
    if (out && status == fmi2OK) memcpy(out, data, (size_t)length);
    *size = (size_t)length;
    Py_DecRef(bytes);
    return status;
}

fmi2Status fmi2SerializedFMUstateSize(fmi2Component c, fmi2FMUstate state, size_t *size) {
    return ENTERED(size ? serialize(c, state, NULL, size) : NULL_POINTER);
}

fmi2Status fmi2SerializeFMUstate(fmi2Component c, fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    return ENTERED(bytes ? serialize(c, state, bytes, &size) : NULL_POINTER);
}

static fmi2Status deserialize(Instance *c, const fmi2Byte *bytes, size_t size, fmi2FMUstate *state) {
    return take_handle(c, call(c, CALL_deserialize, PyBytes_FromStringAndSize(bytes, (ptrdiff_t)size)), state);
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component c, const fmi2Byte bytes[], size_t size, fmi2FMUstate *state) {
    return ENTERED(bytes && state ? deserialize(c, bytes, size, state) : NULL_POINTER);
}

#define UNSUPPORTED(name, ...) \
    fmi2Status name(__VA_ARGS__) { return ENTERED(refuse(c, #name " is not supported")); }
UNSUPPORTED(fmi2GetDirectionalDerivative, fmi2Component c, const fmi2ValueReference unknowns[], size_t unknown_count,
            const fmi2ValueReference knowns[], size_t known_count, const fmi2Real seeds[], fmi2Real out[])
UNSUPPORTED(fmi2SetRealInputDerivatives, fmi2Component c, const fmi2ValueReference at[], size_t count,
            const fmi2Integer orders[], const fmi2Real in[])
UNSUPPORTED(fmi2GetRealOutputDerivatives, fmi2Component c, const fmi2ValueReference at[], size_t count,
            const fmi2Integer orders[], fmi2Real out[])
UNSUPPORTED(fmi2CancelStep, fmi2Component c)

/* Co-Simulation */

/* There are short cuts only while the instance is running. A step does not change that, so it does without `call`. */
static fmi2Status do_step(Instance *c, fmi2Real time, fmi2Real step) {
    if (!(c->short_cut_count && !c->is_exchange) && status_of(c, call(c, CALL_require_running))) return c->failure;
    PyObject *first = PyFloat_FromDouble(time), *second = PyFloat_FromDouble(step);
    PyObject *dt = first && second ? PyObject_CallFunctionObjArgs(c->calls[CALL_advance_clock], first, second, NULL) : NULL;
    PyObject *result = dt ? PyObject_CallFunctionObjArgs(c->calls[CALL_step], dt, NULL) : NULL;
    Py_DecRef(first);
    Py_DecRef(second);
    Py_DecRef(dt);
    return result ? status_of(c, result) : fail(c, CALL_step);
}

fmi2Status fmi2DoStep(fmi2Component c, fmi2Real time, fmi2Real step, fmi2Boolean is_final) {
    return ENTERED(do_step(c, time, step));
}

fmi2Status fmi2GetRealStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Real *value) {
    if (kind != fmi2LastSuccessfulTime) return fmi2Discard;
    return ENTERED(value ? take_real(c, call(c, CALL_last_time), value) : NULL_POINTER);
}

fmi2Status fmi2GetBooleanStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Boolean *value) {
    if (kind != fmi2Terminated || !value) return fmi2Discard;
    fmi2Real answer = 0;
    fmi2Status status = ENTERED(take_real(c, call(c, CALL_wants_to_stop), &answer));
    *value = answer != 0;
    return status;
}

fmi2Status fmi2GetStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Status *value) { return fmi2Discard; }
fmi2Status fmi2GetIntegerStatus(fmi2Component c, const fmi2StatusKind kind, fmi2Integer *value) { return fmi2Discard; }
fmi2Status fmi2GetStringStatus(fmi2Component c, const fmi2StatusKind kind, fmi2String *value) { return fmi2Discard; }

/* Model Exchange */

static fmi2Status set_time(Instance *c, fmi2Real time) {
    c->has_inputs &= time == c->time;
    c->time = time;
    PyObject *has_moved = call_often(c, CALL_set_time, PyFloat_FromDouble(time));
    c->is_stale |= !has_moved || PyObject_IsTrue(has_moved);
    return status_of(c, has_moved);
}

fmi2Status fmi2SetTime(fmi2Component c, fmi2Real time) { return ENTERED(set_time(c, time)); }

/* A call that goes by the outputs for the present time and inputs. */
static PyObject *call_evaluated(Instance *c, Call which) { return evaluate(c) ? call_often(c, which, NULL) : NULL; }

fmi2Status fmi2GetEventIndicators(fmi2Component c, fmi2Real indicators[], size_t count) {
    if (c && !count) return fmi2OK;
    return ENTERED(indicators ? take_real(c, call_evaluated(c, CALL_event_indicator), indicators) : NULL_POINTER);
}

#define NO_STATES(name, Item)                                                                 \
    fmi2Status name(fmi2Component c, Item values[], size_t count) {                           \
        return c && !count ? fmi2OK : ENTERED(refuse(c, "the FMU has no continuous states")); \
    }
NO_STATES(fmi2SetContinuousStates, const fmi2Real)
NO_STATES(fmi2GetContinuousStates, fmi2Real)
NO_STATES(fmi2GetDerivatives, fmi2Real)
NO_STATES(fmi2GetNominalsOfContinuousStates, fmi2Real)

fmi2Status fmi2EnterEventMode(fmi2Component c) {
    return ENTERED(status_of(c, evaluate(c) ? call(c, CALL_enter_event_mode) : NULL));
}

fmi2Status fmi2EnterContinuousTimeMode(fmi2Component c) { return FORWARD(CALL_enter_continuous_time_mode); }

static fmi2Status new_discrete_states(Instance *c, fmi2EventInfo *info) {
    *info = (fmi2EventInfo){0};
    PyObject *result = call_evaluated(c, CALL_new_discrete_states);
    if (result)
        PyArg_ParseTuple(result, "ppd", &info->newDiscreteStatesNeeded, &info->nextEventTimeDefined, &info->nextEventTime);
    return status_of(c, result);
}

fmi2Status fmi2NewDiscreteStates(fmi2Component c, fmi2EventInfo *info) {
    return ENTERED(info ? new_discrete_states(c, info) : NULL_POINTER);
}

fmi2Status fmi2CompletedIntegratorStep(fmi2Component c, fmi2Boolean is_final, fmi2Boolean *enters_event_mode,
                                       fmi2Boolean *terminates) {
    fmi2Real wants_event = 0;
    fmi2Status status = ENTERED(take_real(c, call_evaluated(c, CALL_completed_integrator_step), &wants_event));
    if (enters_event_mode) *enters_event_mode = wants_event != 0;
    if (terminates) *terminates = fmi2False;
    return status;
}
