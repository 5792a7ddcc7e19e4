/* One FMU instance: the C side of `Instance` in fmi/instance.py. */
#ifndef INSTANCE_H
#define INSTANCE_H

#include "fmi2Functions.h"
#include "launcher.h"

/* All that the launcher calls in Python: the name in `Instance.calls`, and the arguments as for Py_BuildValue. */
#define CALLS(C)                         \
    C(set_debug_logging, "(iN)")         \
    C(set_up, "(dNN)")                   \
    C(enter_initialization, "()")        \
    C(exit_initialization, "()")         \
    C(terminate, "()")                   \
    C(reset, "()")                       \
    C(free, "()")                        \
    C(set_values, "(sNN)")               \
    C(get_values, "(sN)")                \
    C(get_state, "(L)")                  \
    C(set_state, "(L)")                  \
    C(free_state, "(L)")                 \
    C(serialize, "(L)")                  \
    C(deserialize, "(N)")                \
    C(last_time, "()")                   \
    C(wants_to_stop, "()")               \
    C(refuse, "(s)")                     \
    C(fail, "(sN)")                      \
    C(take_messages, "()")               \
    C(require_running, "()")             \
    C(advance_clock, "(dd)")             \
    C(step, "(d)")                       \
    C(set_time, "(d)")                   \
    C(evaluate, "(N)")                   \
    C(event_indicator, "()")             \
    C(completed_integrator_step, "()")   \
    C(enter_event_mode, "()")            \
    C(enter_continuous_time_mode, "()")  \
    C(new_discrete_states, "()")

#define ENUMERATE(name, format) CALL_##name,
typedef enum { CALLS(ENUMERATE) CALL_COUNT } Call;

typedef enum { REAL = 'R', INTEGER = 'I', BOOLEAN = 'B', STRING = 'S' } Type;

/* A `ShortCut`. A holder is NULL where Python has to be asked. */
typedef struct {
    PyObject *attribute, *read_from, *write_to;
    Type type;
    double min, max;
} ShortCut;

typedef struct {
    fmi2CallbackLogger logger;
    fmi2ComponentEnvironment environment;
    char *name;
    PyObject *self, *messages;
    PyObject *call_table, *calls[CALL_COUNT]; /* the table keeps the calls alive */
    PyObject *short_cut_list;                 /* and this the objects of the short cuts */
    ShortCut *short_cuts;
    size_t short_cut_count;
    PyObject *strings; /* keeps the last strings read alive */
    fmi2Status failure;
    int is_exchange, gil;
    double time;
    int has_inputs; /* whether any value has been set since the time last changed */
    int is_stale; /* whether anything may have changed since `evaluate` */
    unsigned long thread, calls_from_thread;
} Instance;

Instance *create_instance(const char *name, int is_exchange, const char *guid, const char *uri,
                          const fmi2CallbackFunctions *, int debug);
void free_instance(Instance *);

/* Everything below runs between `enter`, which fails for a null instance, and `leave`, which passes the status on. */
int enter(Instance *);
fmi2Status leave(Instance *, fmi2Status);

/* Returns the result, or NULL after an error, which it reports. */
PyObject *call(Instance *, Call, ...);
/* The same for a call that does not change the mode, with one argument or NULL, which it takes over. It is quicker. */
PyObject *call_often(Instance *, Call, PyObject *argument);
/* In Model Exchange, brings the outputs up to date. Returns whether that went well. */
int evaluate(Instance *);
/* Hands the pending exception to the instance. */
fmi2Status fail(Instance *, Call);
fmi2Status refuse(Instance *, const char *reason);
/* Drops a result of `call`, and tells how that went. */
fmi2Status status_of(Instance *, PyObject *result);

/* values.c */
fmi2Status set_values(Instance *, Type, const fmi2ValueReference *, size_t count, const void *values);
fmi2Status get_values(Instance *, Type, const fmi2ValueReference *, size_t count, void *values);
PyObject *to_text(const char *);

#endif
