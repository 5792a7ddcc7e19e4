/* One FMU instance: the C side of `Instance` in fmi/instance.py. It knows neither version of the standard. */
#ifndef INSTANCE_H
#define INSTANCE_H

#include <stdint.h>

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
    C(get_values, "(sNn)")               \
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
    C(step_to_event, "(dd)")             \
    C(enter_step_mode, "()")             \
    C(set_time, "(d)")                   \
    C(evaluate, "(N)")                   \
    C(event_indicator, "()")             \
    C(completed_integrator_step, "()")   \
    C(enter_event_mode, "()")            \
    C(enter_continuous_time_mode, "()")  \
    C(new_discrete_states, "()")

#define ENUMERATE(name, format) CALL_##name,
typedef enum { CALLS(ENUMERATE) CALL_COUNT } Call;

/* Both versions number their statuses so. */
typedef int Status;
enum { STATUS_OK, STATUS_WARNING, STATUS_DISCARD, STATUS_ERROR };

/* The types in which a host holds values: double, int32_t, int64_t, FMI 2's int, FMI 3's bool, and text.
   Each letter, as a capital, is the first of the kind's name in Python. */
typedef enum { REAL = 'R', INTEGER = 'I', ENUMERATION = 'E', BOOLEAN = 'B', BOOL = 'b', STRING = 'S' } Type;

/* A `ShortCut`, to a scalar or to one element of an array. A holder is NULL where Python has to be asked. */
typedef struct {
    PyObject *attribute, *read_from, *write_to;
    char kind;
    double min, max;
} ShortCut;

typedef struct Instance Instance;

/* What a host asks for, and how it is told of messages: `deliver` hands one to its `logger`. */
typedef struct {
    int version, is_exchange, debug, uses_events, may_return_early;
    void (*deliver)(const Instance *, Status, const char *category, const char *message);
    void (*logger)(void);
    void *environment;
    int takes_formats; /* whether it reads a message as printf does */
} Host;

struct Instance {
    Host host;
    char *name;
    PyObject *self, *messages;
    PyObject *call_table, *calls[CALL_COUNT]; /* the table keeps the calls alive */
    PyObject *short_cut_list;                 /* keeps the objects of the short cuts alive */
    ShortCut *short_cuts;
    size_t *first_cuts; /* for each value reference the index of its first short cut, and then their number */
    size_t reference_count; /* of those that have short cuts */
    PyObject *strings; /* keeps the last strings read alive */
    Status failure;
    int gil;
    double time;
    int has_inputs; /* whether any value has been set since the time last changed */
    int is_stale; /* whether anything may have changed since `evaluate` */
    unsigned long thread, calls_from_thread;
};

Instance *create_instance(const Host *, const char *name, const char *guid, const char *location);
void free_instance(Instance *);

/* Everything below runs between `enter`, which fails for a null instance, and `leave`, which passes the status on. */
int enter(Instance *);
Status leave(Instance *, Status);

/* For fmi2.c, fmi3.c and calls.c, where the instance is `c`. ENTERED runs an expression between `enter` and `leave`. */
#define ENTERED(status) (enter(c) ? leave(c, status) : STATUS_ERROR)
#define FORWARD(...) ENTERED(status_of(c, call(c, __VA_ARGS__)))
#define NULL_POINTER refuse(c, "an argument is a null pointer")
#define NONE_OF(count, what) (c && !(count) ? STATUS_OK : ENTERED(refuse(c, "the FMU has no " what)))

/* Returns the result, or NULL after an error, which it reports. */
PyObject *call(Instance *, Call, ...);
/* The same for a call that does not change the mode, with one argument or NULL, which it takes over. It is quicker. */
PyObject *call_often(Instance *, Call, PyObject *argument);
/* In Model Exchange, brings the outputs up to date. Returns whether that went well. */
int evaluate(Instance *);
/* Hands the pending exception to the instance. */
Status fail(Instance *, Call);
Status refuse(Instance *, const char *reason);
/* Drops a result of `call`, and tells how that went. */
Status status_of(Instance *, PyObject *result);

/* values.c. `size` is the number of values, in which an array counts with all its elements. */
Status set_values(Instance *, Type, const uint32_t *references, size_t count, const void *values, size_t size);
Status get_values(Instance *, Type, const uint32_t *references, size_t count, void *values, size_t size);
PyObject *to_text(const char *);

/* calls.c: the calls that both versions have, where they take more than `FORWARD`. */
Status take_real(Instance *, PyObject *result, double *out);
Status set_debug_logging(Instance *, int debug, const char *const *categories, size_t count);
Status set_up(Instance *, double start, int has_stop, double stop, int has_tolerance, double tolerance);
Status get_state(Instance *, void **state);
Status set_state(Instance *, void *state);
Status free_state(Instance *, void **state);
Status measure_state(Instance *, void *state, size_t *size);
Status serialize(Instance *, void *state, void *bytes, size_t size);
Status deserialize(Instance *, const void *bytes, size_t size, void **state);
Status do_step(Instance *, double time, double step);
Status set_time(Instance *, double time);
Status get_event_indicator(Instance *, double *indicator);
Status complete_step(Instance *, int *wants_event);
Status enter_event_mode(Instance *);
Status update_discrete_states(Instance *, int *needs_more, int *has_next_time, double *next_time);

#endif
