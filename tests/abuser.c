/* Makes random legal and illegal FMI calls from several threads: abuser VERSION LIBRARY RESOURCES GUID LIBPYTHON.
   Prints how many calls succeeded, how many were refused, and how many steps were taken. */
#include <dlfcn.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define THREADS 3
#define LIVES 24
#define RANDOM(below) (rand_r(&life->seed) % (below))
#define PICK(options) options[RANDOM(sizeof options / sizeof *options)]
#define SOMETIMES(other, usual) (RANDOM(12) ? (usual) : (other))
#define NAMED(in_fmi2, in_fmi3) dlsym(library, is_fmi3 ? "fmi3" in_fmi3 : "fmi2" in_fmi2)
#define EITHER(in_fmi2, in_fmi3, ...) ((int (*)())NAMED(in_fmi2, in_fmi3))(SOMETIMES(NULL, life->c), ##__VA_ARGS__)
#define CALL(name, ...) EITHER(name, name, ##__VA_ARGS__)

static void *library;
static bool is_fmi3;
static const char *resources, *guid;
static atomic_int succeeded, refused, steps;

static const double REALS[] = {0, 0.5, 1, 2.5, 7, -1, 1e-300, 1e300, NAN, INFINITY};
static const int INTEGERS[] = {0, 1, 2, 3, 40, -1, 2147483647, -2147483647 - 1};
static const char *TEXTS[] = {"", "1", "0 1; 2 3", "%s%n#r1#", "\xff\xfe", "[{}]", NULL};

typedef struct {
    unsigned seed;
    void *c, *state;
    double now;
    char bytes[30000];
    size_t size;
} Life;

static void fmi2_logger(void *environment, const char *name, int status, const char *category, const char *format, ...) {
    char text[200];
    va_list list;
    va_start(list, format);
    vsnprintf(text, sizeof text, format, list);
    va_end(list);
}

static void fmi3_logger(void *environment, int status, const char *category, const char *message) {
    if (!strlen(category) || !strlen(message)) abort();
}

static void *instantiate(Life *life, int number) {
    static void *callbacks[] = {(void *)fmi2_logger, NULL, NULL, NULL, NULL};
    const char *name = PICK(TEXTS), *token = SOMETIMES(NULL, guid), *place = SOMETIMES(NULL, resources);
    void *logger = SOMETIMES(NULL, is_fmi3 ? (void *)fmi3_logger : callbacks), *none = NULL;
    void *(*exchange)() = NAMED("Instantiate", "InstantiateModelExchange");
    void *(*stepped)() = NAMED("Instantiate", "InstantiateCoSimulation");
    if (!is_fmi3) return stepped(name, number % 3 > 0, token, place, logger, 0, number % 2);
    if (number % 3 == 0) return exchange(name, token, place, 0, number % 2, none, logger);
    return stepped(name, token, place, 0, number % 2, RANDOM(2), RANDOM(2), none, (size_t)0, none, logger, none);
}

/* The values are on the heap and have no room to spare, so that any overrun shows. FMI 2 ignores `size`. */
static int access_values(Life *life) {
    unsigned references[] = {SOMETIMES((unsigned)-1, RANDOM(50u)), RANDOM(50u)}, *at = SOMETIMES(NULL, references);
    size_t count = SOMETIMES(RANDOM(3u), 1), size = is_fmi3 && RANDOM(2) ? RANDOM(4u) : count;
    int type = RANDOM(4 + is_fmi3), status;
    size_t widths[] = {sizeof(double), sizeof(int), is_fmi3 ? sizeof(bool) : sizeof(int), sizeof(char *), sizeof(int64_t)};
    void *buffer = malloc(size * widths[type]), *values = SOMETIMES(NULL, buffer);
    for (size_t i = 0; i < size; i++) {
        if (type == 0) ((double *)buffer)[i] = PICK(REALS);
        else if (type == 3) ((const char **)buffer)[i] = PICK(TEXTS);
        else memcpy((char *)buffer + i * widths[type], &(int64_t){PICK(INTEGERS) * SOMETIMES(8L, 1L)}, widths[type]);
    }
    switch (2 * type + RANDOM(2)) {
    case 0: status = EITHER("SetReal", "SetFloat64", at, count, values, size); break;
    case 1: status = EITHER("GetReal", "GetFloat64", at, count, values, size); break;
    case 2: status = EITHER("SetInteger", "SetInt32", at, count, values, size); break;
    case 3: status = EITHER("GetInteger", "GetInt32", at, count, values, size); break;
    case 4: status = CALL("SetBoolean", at, count, values, size); break;
    case 5: status = CALL("GetBoolean", at, count, values, size); break;
    case 6: status = CALL("SetString", at, count, values, size); break;
    case 7:
        status = CALL("GetString", at, count, values, size);
        for (size_t i = 0; !status && i < size; i++)
            if (strlen(((char **)values)[i]) > 1e9) abort();
        break;
    case 8: status = CALL("SetInt64", at, count, values, size); break;
    default: status = CALL("GetInt64", at, count, values, size);
    }
    free(buffer);
    return status;
}

static int use_states(Life *life) {
    void **state = SOMETIMES(NULL, &life->state), *bytes = SOMETIMES(NULL, life->bytes);
    switch (RANDOM(5)) {
    case 0: return EITHER("GetFMUstate", "GetFMUState", state);
    case 1: return EITHER("SetFMUstate", "SetFMUState", SOMETIMES(bytes, life->state));
    case 2: return EITHER("FreeFMUstate", "FreeFMUState", SOMETIMES(life->state, state));
    case 3:
        EITHER("SerializedFMUstateSize", "SerializedFMUStateSize", life->state, SOMETIMES(NULL, &life->size));
        life->size = life->size < sizeof life->bytes ? life->size : sizeof life->bytes;
        return EITHER("SerializeFMUstate", "SerializeFMUState", life->state, bytes, SOMETIMES(life->size / 2, life->size));
    default: return EITHER("DeSerializeFMUstate", "DeserializeFMUState", bytes, SOMETIMES(life->size / 2, life->size), state);
    }
}

static int step(Life *life) {
    bool answers[3];
    double size = SOMETIMES(PICK(REALS), 0.5), reached = life->now;
    if (!is_fmi3) CALL("GetRealStatus", 2, SOMETIMES(NULL, &life->now));
    int status = CALL("DoStep", SOMETIMES(PICK(REALS), life->now), size, 1, SOMETIMES(NULL, answers), answers + 1,
                      SOMETIMES(NULL, answers + 2), SOMETIMES(NULL, &reached));
    if (!status) steps++, life->now = reached;
    return status;
}

static int call_at_random(Life *life) {
    double reals[6] = {PICK(REALS)}, *out = SOMETIMES(NULL, reals);
    size_t count = SOMETIMES(RANDOM(3u), 1);
    bool flags[5];
    int answer;
    switch (RANDOM(29)) {
    case 0 ... 8: return access_values(life);
    case 9 ... 13: return use_states(life);
    case 14: return is_fmi3 ? CALL("GetNumberOfEventIndicators", out) : CALL("SetupExperiment", 0, 0.0, reals[0], 0, 0.0);
    case 15: return CALL("EnterInitializationMode", 0, 0.0, reals[0], 0, 0.0);
    case 16: return CALL("ExitInitializationMode") | CALL("Terminate");
    case 17:
        answer = RANDOM(2) ? CALL("SetTime", reals[0]) : CALL("EnterEventMode");
        answer |= is_fmi3 ? CALL("UpdateDiscreteStates", SOMETIMES(NULL, flags), flags + 1, flags + 2, flags + 3, flags + 4, out)
                          : CALL("NewDiscreteStates", out);
        return answer | (RANDOM(2) ? CALL("EnterContinuousTimeMode") : EITHER("EnterEventMode", "EnterStepMode"));
    case 18: return CALL("GetEventIndicators", out, count);
    case 19: return CALL("CompletedIntegratorStep", 0, NULL, &answer) | CALL("GetContinuousStates", NULL, count);
    case 20: return EITHER("CancelStep", "EnterConfigurationMode") | CALL("SetDebugLogging", 1, count, SOMETIMES(NULL, TEXTS));
    case 21 ... 23:
        life->now = 0;
        answer = CALL("Reset");
        answer |= CALL("EnterInitializationMode", 0, 0.0, 0.0, 0, 0.0);
        return answer | CALL("ExitInitializationMode");
    default: return step(life);
    }
}

static void *abuse(void *first_seed) {
    for (int number = 0; number < LIVES; number++) {
        Life *life = &(Life){.seed = (unsigned)(size_t)first_seed * LIVES + number};
        life->c = instantiate(life, number);
        for (int call = 0; call < 200; call++) {
            int status = call_at_random(life);
            if (status > 3) abort();
            status ? refused++ : succeeded++;
        }
        ((void (*)())NAMED("FreeInstance", "FreeInstance"))(life->c);
    }
    return NULL;
}

/* Has Python take each object from malloc, where the sanitizers see it. The launcher still has to find and start it. */
static int expose_objects(const char *path) {
    void *python = dlopen(path, RTLD_NOW | RTLD_LOCAL), *raw_allocator[5];
    if (!python) return 0;
    ((void (*)(int, void *))dlsym(python, "PyMem_GetAllocator"))(0, raw_allocator);
    for (int domain = 1; domain <= 2; domain++)
        ((void (*)(int, void *))dlsym(python, "PyMem_SetAllocator"))(domain, raw_allocator);
    return 1;
}

int main(int count, char **arguments) {
    pthread_t threads[THREADS];
    if (count != 6 || !expose_objects(arguments[5]) || !(library = dlopen(arguments[2], RTLD_NOW))) return 1;
    is_fmi3 = atoi(arguments[1]) == 3, resources = arguments[3], guid = arguments[4];
    for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, abuse, (void *)(i + 1));
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    if (strcmp(setlocale(LC_ALL, NULL), "C") || signal(SIGINT, SIG_DFL) != SIG_DFL) return 4;
    printf("%d %d %d\n", succeeded, refused, steps);
    return 0;
}
