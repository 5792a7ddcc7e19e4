/* The FMI 3.0 functions. Each forwards to the instance in Python. */
#include "fmi3Functions.h"
#include "instance.h"

/* Hosts may leave out the answers that they have no use for. */
#define ANSWER(pointer, value) if (pointer) *pointer = value

/* Both kinds */

const char *fmi3GetVersion(void) { return fmi3Version; }

static void deliver(const Instance *c, Status status, const char *category, const char *message) {
    ((fmi3LogMessageCallback)c->host.logger)(c->host.environment, status, category, message);
}

static Host host_with(fmi3Boolean debug, fmi3InstanceEnvironment environment, fmi3LogMessageCallback logger) {
    return (Host){.version = 3, .debug = debug, .deliver = deliver, .logger = (void (*)(void))logger,
                  .environment = environment};
}

fmi3Instance fmi3InstantiateModelExchange(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
                                          fmi3Boolean debug, fmi3InstanceEnvironment environment,
                                          fmi3LogMessageCallback logger) {
    Host host = host_with(debug, environment, logger);
    host.is_exchange = 1;
    return create_instance(&host, name, token, resources);
}

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
                                         fmi3Boolean debug, fmi3Boolean uses_events, fmi3Boolean may_return_early,
                                         const fmi3ValueReference intermediates[], size_t intermediate_count,
                                         fmi3InstanceEnvironment environment, fmi3LogMessageCallback logger,
                                         fmi3IntermediateUpdateCallback update) {
    Host host = host_with(debug, environment, logger);
    host.uses_events = uses_events, host.may_return_early = may_return_early;
    return create_instance(&host, name, token, resources);
}

fmi3Instance fmi3InstantiateScheduledExecution(fmi3String name, fmi3String token, fmi3String resources,
                                               fmi3Boolean visible, fmi3Boolean debug,
                                               fmi3InstanceEnvironment environment, fmi3LogMessageCallback logger,
                                               fmi3ClockUpdateCallback update, fmi3LockPreemptionCallback lock,
                                               fmi3UnlockPreemptionCallback unlock) {
    if (logger) logger(environment, fmi3Error, "logStatusError", "Scheduled Execution is not supported");
    return NULL;
}

void fmi3FreeInstance(fmi3Instance c) { free_instance(c); }

fmi3Status fmi3SetDebugLogging(fmi3Instance c, fmi3Boolean debug, size_t count, const fmi3String categories[]) {
    return ENTERED(set_debug_logging(c, debug, categories, count));
}

fmi3Status fmi3EnterInitializationMode(fmi3Instance c, fmi3Boolean has_tolerance, fmi3Float64 tolerance,
                                       fmi3Float64 start, fmi3Boolean has_stop, fmi3Float64 stop) {
    Status status = ENTERED(set_up(c, start, has_stop, stop, has_tolerance, tolerance));
    return status ? status : FORWARD(CALL_enter_initialization);
}

fmi3Status fmi3ExitInitializationMode(fmi3Instance c) { return FORWARD(CALL_exit_initialization); }
fmi3Status fmi3Terminate(fmi3Instance c) { return FORWARD(CALL_terminate); }
fmi3Status fmi3Reset(fmi3Instance c) { return FORWARD(CALL_reset); }
fmi3Status fmi3EnterEventMode(fmi3Instance c) { return ENTERED(enter_event_mode(c)); }

fmi3Status fmi3UpdateDiscreteStates(fmi3Instance c, fmi3Boolean *needs_update, fmi3Boolean *terminates,
                                    fmi3Boolean *nominals_changed, fmi3Boolean *states_changed,
                                    fmi3Boolean *has_next_time, fmi3Float64 *next_time) {
    int needs_more = 0, has_next = 0;
    double next = 0;
    Status status = ENTERED(update_discrete_states(c, &needs_more, &has_next, &next));
    ANSWER(needs_update, needs_more);
    ANSWER(terminates, fmi3False);
    ANSWER(nominals_changed, fmi3False);
    ANSWER(states_changed, fmi3False);
    ANSWER(has_next_time, has_next);
    ANSWER(next_time, next);
    return status;
}

#define REFERENCES const fmi3ValueReference at[], size_t count

#define ACCESSORS(Name, TYPE)                                                                  \
    fmi3Status fmi3Set##Name(fmi3Instance c, REFERENCES, const fmi3##Name in[], size_t size) { \
        return ENTERED(set_values(c, TYPE, at, count, in, size));                              \
    }                                                                                          \
    fmi3Status fmi3Get##Name(fmi3Instance c, REFERENCES, fmi3##Name out[], size_t size) {      \
        return ENTERED(get_values(c, TYPE, at, count, out, size));                             \
    }
ACCESSORS(Float64, REAL)
ACCESSORS(Int32, INTEGER)
ACCESSORS(Int64, ENUMERATION)
ACCESSORS(Boolean, BOOL)
ACCESSORS(String, STRING)

#define NO_VARIABLES(name, Name, ...) \
    fmi3Status name(fmi3Instance c, REFERENCES, __VA_ARGS__) { return NONE_OF(count, #Name " variables"); }
#define NO_NUMBERS(Name)                                                  \
    NO_VARIABLES(fmi3Set##Name, Name, const fmi3##Name in[], size_t size) \
    NO_VARIABLES(fmi3Get##Name, Name, fmi3##Name out[], size_t size)
NO_NUMBERS(Float32)
NO_NUMBERS(Int8)
NO_NUMBERS(UInt8)
NO_NUMBERS(Int16)
NO_NUMBERS(UInt16)
NO_NUMBERS(UInt32)
NO_NUMBERS(UInt64)
NO_VARIABLES(fmi3SetBinary, Binary, const size_t sizes[], const fmi3Binary in[], size_t size)
NO_VARIABLES(fmi3GetBinary, Binary, size_t sizes[], fmi3Binary out[], size_t size)
NO_VARIABLES(fmi3SetClock, Clock, const fmi3Clock in[])
NO_VARIABLES(fmi3GetClock, Clock, fmi3Clock out[])
NO_VARIABLES(fmi3SetIntervalDecimal, Clock, const fmi3Float64 in[])
NO_VARIABLES(fmi3GetIntervalDecimal, Clock, fmi3Float64 out[], fmi3IntervalQualifier qualifiers[])
NO_VARIABLES(fmi3SetIntervalFraction, Clock, const fmi3UInt64 in[], const fmi3UInt64 resolutions[])
NO_VARIABLES(fmi3GetIntervalFraction, Clock, fmi3UInt64 out[], fmi3UInt64 resolutions[], fmi3IntervalQualifier qualifiers[])
NO_VARIABLES(fmi3SetShiftDecimal, Clock, const fmi3Float64 in[])
NO_VARIABLES(fmi3GetShiftDecimal, Clock, fmi3Float64 out[])
NO_VARIABLES(fmi3SetShiftFraction, Clock, const fmi3UInt64 in[], const fmi3UInt64 resolutions[])
NO_VARIABLES(fmi3GetShiftFraction, Clock, fmi3UInt64 out[], fmi3UInt64 resolutions[])

fmi3Status fmi3GetFMUState(fmi3Instance c, fmi3FMUState *state) { return ENTERED(get_state(c, state)); }
fmi3Status fmi3SetFMUState(fmi3Instance c, fmi3FMUState state) { return ENTERED(set_state(c, state)); }
fmi3Status fmi3FreeFMUState(fmi3Instance c, fmi3FMUState *state) { return ENTERED(free_state(c, state)); }

fmi3Status fmi3SerializedFMUStateSize(fmi3Instance c, fmi3FMUState state, size_t *size) {
    return ENTERED(measure_state(c, state, size));
}

fmi3Status fmi3SerializeFMUState(fmi3Instance c, fmi3FMUState state, fmi3Byte bytes[], size_t size) {
    return ENTERED(serialize(c, state, bytes, size));
}

fmi3Status fmi3DeserializeFMUState(fmi3Instance c, const fmi3Byte bytes[], size_t size, fmi3FMUState *state) {
    return ENTERED(deserialize(c, bytes, size, state));
}

#define UNSUPPORTED(name, ...) \
    fmi3Status name(fmi3Instance c, ##__VA_ARGS__) { return ENTERED(refuse(c, #name " is not supported")); }
#define PARTIAL_DERIVATIVES                                                                                 \
    REFERENCES, const fmi3ValueReference knowns[], size_t known_count, const fmi3Float64 seeds[], size_t seed_count, \
        fmi3Float64 out[], size_t size
UNSUPPORTED(fmi3GetDirectionalDerivative, PARTIAL_DERIVATIVES)
UNSUPPORTED(fmi3GetAdjointDerivative, PARTIAL_DERIVATIVES)
UNSUPPORTED(fmi3GetOutputDerivatives, REFERENCES, const fmi3Int32 orders[], fmi3Float64 out[], size_t size)
UNSUPPORTED(fmi3GetNumberOfVariableDependencies, fmi3ValueReference at, size_t *count)
UNSUPPORTED(fmi3GetVariableDependencies, fmi3ValueReference at, size_t elements[], fmi3ValueReference knowns[],
            size_t known_elements[], fmi3DependencyKind kinds[], size_t count)
UNSUPPORTED(fmi3EnterConfigurationMode)
UNSUPPORTED(fmi3ExitConfigurationMode)
UNSUPPORTED(fmi3ActivateModelPartition, fmi3ValueReference clock, fmi3Float64 time)

/* The standard has this ignored unless the description offers it. */
fmi3Status fmi3EvaluateDiscreteStates(fmi3Instance c) { return c ? fmi3OK : fmi3Error; }

/* Co-Simulation */

fmi3Status fmi3EnterStepMode(fmi3Instance c) { return FORWARD(CALL_enter_step_mode); }

static Status step_to_event(Instance *c, double time, double step, int *has_event, int *is_early, double *reached) {
    if (!(c->host.uses_events || c->host.may_return_early)) return do_step(c, time, step);
    PyObject *result = call(c, CALL_step_to_event, time, step);
    if (result) PyArg_ParseTuple(result, "ppd", has_event, is_early, reached);
    return status_of(c, result);
}

fmi3Status fmi3DoStep(fmi3Instance c, fmi3Float64 time, fmi3Float64 step, fmi3Boolean is_final, fmi3Boolean *needs_event,
                      fmi3Boolean *terminates, fmi3Boolean *returns_early, fmi3Float64 *last_time) {
    int has_event = 0, is_early = 0;
    double reached = time + step;
    Status status = ENTERED(step_to_event(c, time, step, &has_event, &is_early, &reached));
    int is_declined = status == STATUS_DISCARD; /* FMI 3 reports this as a request to end the run */
    ANSWER(needs_event, has_event);
    ANSWER(terminates, is_declined);
    ANSWER(returns_early, is_declined ? ((Instance *)c)->host.may_return_early : is_early);
    ANSWER(last_time, status ? time : reached);
    return is_declined ? fmi3OK : status;
}

/* Model Exchange */

fmi3Status fmi3SetTime(fmi3Instance c, fmi3Float64 time) { return ENTERED(set_time(c, time)); }
fmi3Status fmi3EnterContinuousTimeMode(fmi3Instance c) { return FORWARD(CALL_enter_continuous_time_mode); }

fmi3Status fmi3GetEventIndicators(fmi3Instance c, fmi3Float64 indicators[], size_t count) {
    return c && !count ? fmi3OK : ENTERED(get_event_indicator(c, indicators));
}

#define COUNT(name, number)                                \
    fmi3Status name(fmi3Instance c, size_t *count) {       \
        if (!(c && count)) return ENTERED(NULL_POINTER);   \
        *count = number;                                   \
        return fmi3OK;                                     \
    }
COUNT(fmi3GetNumberOfEventIndicators, 1)
COUNT(fmi3GetNumberOfContinuousStates, 0)

#define NO_STATES(name, Item) \
    fmi3Status name(fmi3Instance c, Item values[], size_t count) { return NONE_OF(count, "continuous states"); }
NO_STATES(fmi3SetContinuousStates, const fmi3Float64)
NO_STATES(fmi3GetContinuousStates, fmi3Float64)
NO_STATES(fmi3GetContinuousStateDerivatives, fmi3Float64)
NO_STATES(fmi3GetNominalsOfContinuousStates, fmi3Float64)

fmi3Status fmi3CompletedIntegratorStep(fmi3Instance c, fmi3Boolean is_final, fmi3Boolean *enters_event_mode,
                                       fmi3Boolean *terminates) {
    int wants_event = 0;
    Status status = ENTERED(complete_step(c, &wants_event));
    ANSWER(enters_event_mode, wants_event);
    ANSWER(terminates, fmi3False);
    return status;
}
