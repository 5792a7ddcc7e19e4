/* The FMI 2.0 functions. Each forwards to the instance in Python. */
#include "fmi2Functions.h"
#include "instance.h"

/* Both kinds */

const char *fmi2GetTypesPlatform(void) { return fmi2TypesPlatform; }
const char *fmi2GetVersion(void) { return fmi2Version; }

static void deliver(const Instance *c, Status status, const char *category, const char *message) {
    ((fmi2CallbackLogger)c->host.logger)(c->host.environment, c->name, status, category, message);
}

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type kind, fmi2String guid, fmi2String resources,
                              const fmi2CallbackFunctions *callbacks, fmi2Boolean visible, fmi2Boolean debug) {
    Host host = {.version = 2, .is_exchange = kind == fmi2ModelExchange, .debug = debug, .deliver = deliver, .takes_formats = 1};
    if (callbacks) host.logger = (void (*)(void))callbacks->logger, host.environment = callbacks->componentEnvironment;
    return create_instance(&host, name, guid, resources);
}

void fmi2FreeInstance(fmi2Component c) { free_instance(c); }

fmi2Status fmi2SetDebugLogging(fmi2Component c, fmi2Boolean debug, size_t count, const fmi2String categories[]) {
    return ENTERED(set_debug_logging(c, debug, categories, count));
}

fmi2Status fmi2SetupExperiment(fmi2Component c, fmi2Boolean has_tolerance, fmi2Real tolerance, fmi2Real start,
                               fmi2Boolean has_stop, fmi2Real stop) {
    return ENTERED(set_up(c, start, has_stop, stop, has_tolerance, tolerance));
}

fmi2Status fmi2EnterInitializationMode(fmi2Component c) { return FORWARD(CALL_enter_initialization); }
fmi2Status fmi2ExitInitializationMode(fmi2Component c) { return FORWARD(CALL_exit_initialization); }
fmi2Status fmi2Terminate(fmi2Component c) { return FORWARD(CALL_terminate); }
fmi2Status fmi2Reset(fmi2Component c) { return FORWARD(CALL_reset); }

#define ACCESSORS(Name, TYPE)                                                                                      \
    fmi2Status fmi2Set##Name(fmi2Component c, const fmi2ValueReference at[], size_t count, const fmi2##Name in[]) { \
        return ENTERED(set_values(c, TYPE, at, count, in, count));                                                 \
    }                                                                                                              \
    fmi2Status fmi2Get##Name(fmi2Component c, const fmi2ValueReference at[], size_t count, fmi2##Name out[]) {     \
        return ENTERED(get_values(c, TYPE, at, count, out, count));                                                \
    }
ACCESSORS(Real, REAL)
ACCESSORS(Integer, INTEGER)
ACCESSORS(Boolean, BOOLEAN)
ACCESSORS(String, STRING)

fmi2Status fmi2GetFMUstate(fmi2Component c, fmi2FMUstate *state) { return ENTERED(get_state(c, state)); }
fmi2Status fmi2SetFMUstate(fmi2Component c, fmi2FMUstate state) { return ENTERED(set_state(c, state)); }
fmi2Status fmi2FreeFMUstate(fmi2Component c, fmi2FMUstate *state) { return ENTERED(free_state(c, state)); }

fmi2Status fmi2SerializedFMUstateSize(fmi2Component c, fmi2FMUstate state, size_t *size) {
    return ENTERED(measure_state(c, state, size));
}

fmi2Status fmi2SerializeFMUstate(fmi2Component c, fmi2FMUstate state, fmi2Byte bytes[], size_t size) {
    return ENTERED(serialize(c, state, bytes, size));
}

fmi2Status fmi2DeSerializeFMUstate(fmi2Component c, const fmi2Byte bytes[], size_t size, fmi2FMUstate *state) {
    return ENTERED(deserialize(c, bytes, size, state));
}

#define UNSUPPORTED(name, ...) \
    fmi2Status name(fmi2Component c, ##__VA_ARGS__) { return ENTERED(refuse(c, #name " is not supported")); }
UNSUPPORTED(fmi2GetDirectionalDerivative, const fmi2ValueReference unknowns[], size_t unknown_count,
            const fmi2ValueReference knowns[], size_t known_count, const fmi2Real seeds[], fmi2Real out[])
UNSUPPORTED(fmi2SetRealInputDerivatives, const fmi2ValueReference at[], size_t count, const fmi2Integer orders[],
            const fmi2Real in[])
UNSUPPORTED(fmi2GetRealOutputDerivatives, const fmi2ValueReference at[], size_t count, const fmi2Integer orders[],
            fmi2Real out[])
UNSUPPORTED(fmi2CancelStep)

/* Co-Simulation */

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

fmi2Status fmi2SetTime(fmi2Component c, fmi2Real time) { return ENTERED(set_time(c, time)); }

fmi2Status fmi2GetEventIndicators(fmi2Component c, fmi2Real indicators[], size_t count) {
    return c && !count ? fmi2OK : ENTERED(get_event_indicator(c, indicators));
}

#define NO_STATES(name, Item) \
    fmi2Status name(fmi2Component c, Item values[], size_t count) { return NONE_OF(count, "continuous states"); }
NO_STATES(fmi2SetContinuousStates, const fmi2Real)
NO_STATES(fmi2GetContinuousStates, fmi2Real)
NO_STATES(fmi2GetDerivatives, fmi2Real)
NO_STATES(fmi2GetNominalsOfContinuousStates, fmi2Real)

fmi2Status fmi2EnterEventMode(fmi2Component c) { return ENTERED(enter_event_mode(c)); }
fmi2Status fmi2EnterContinuousTimeMode(fmi2Component c) { return FORWARD(CALL_enter_continuous_time_mode); }

fmi2Status fmi2NewDiscreteStates(fmi2Component c, fmi2EventInfo *info) {
    if (!info) return ENTERED(NULL_POINTER);
    *info = (fmi2EventInfo){0};
    return ENTERED(update_discrete_states(c, &info->newDiscreteStatesNeeded, &info->nextEventTimeDefined, &info->nextEventTime));
}

fmi2Status fmi2CompletedIntegratorStep(fmi2Component c, fmi2Boolean is_final, fmi2Boolean *enters_event_mode,
                                       fmi2Boolean *terminates) {
    int wants_event = 0;
    fmi2Status status = ENTERED(complete_step(c, &wants_event));
    if (enters_event_mode) *enters_event_mode = wants_event;
    if (terminates) *terminates = fmi2False;
    return status;
}
