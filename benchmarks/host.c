/* A bare co-simulation host, for timing and for testing an FMU where no Python runs. -DFMI3 makes it one of FMI 3.0,
   for which the resources are a path.

   host LIBRARY RESOURCES_URI GUID WARM_UP_STEPS STEPS STEP_SIZE [ARGUMENT...]
     R3=1.5  I4=2  B5=1  S6=text   set the variable with that value reference before initialization
     ~0=3:7   a Real input that swings between two values      %0=3:7   one that jumps at random between them
     +1=2.5   an Integer input that rises by so much per step  ?2  a Real output   #7  an Integer output

   Prints the milliseconds to load and instantiate, the microseconds per set + step + get, and the last outputs. */
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef _WIN32
#include <windows.h>
#define dlopen(path, flags) LoadLibraryA(path)
#define dlsym GetProcAddress
#else
#include <dlfcn.h>
#endif

#define MOST 16
#define PATTERN 1000003

#ifdef FMI3
#define NAME(in_fmi2, in_fmi3) "fmi3" in_fmi3
#else
#define NAME(in_fmi2, in_fmi3) "fmi2" in_fmi2
#endif
#define SAME(name) NAME(name, name)

/* The functions of FMI 2 ignore the arguments that FMI 3 has added at the end. */
typedef int (*Accessor)(void *, const unsigned *, size_t, void *, size_t);
typedef int (*DoStep)(void *, double, double, int, bool *, bool *, bool *, double *);

static void *library;

static void *function(const char *name) { return (void *)dlsym(library, name); }

static void check(int status) {
    if (status > 1) exit(3);
}

#ifdef FMI3

static void logger(void *environment, int status, const char *category, const char *message) {
    fprintf(stderr, "%s\n", message);
}

static void *instantiate(const char *resources, const char *guid) {
    void *(*make)(const char *, const char *, const char *, bool, bool, bool, bool, void *, size_t, void *, void *,
                  void *) = function("fmi3InstantiateCoSimulation");
    return make("host", guid, resources, 0, 0, 0, 0, NULL, 0, NULL, (void *)logger, NULL);
}

static void enter_initialization(void *c) {
    check(((int (*)(void *, bool, double, double, bool, double))function("fmi3EnterInitializationMode"))(c, 0, 0, 0, 0, 0));
}

#else

static void logger(void *environment, const char *name, int status, const char *category, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vfprintf(stderr, format, list);
    va_end(list);
    fputc('\n', stderr);
}

static void *instantiate(const char *resources, const char *guid) {
    static void *callbacks[] = {(void *)logger, (void *)calloc, (void *)free, NULL, NULL};
    void *(*make)(const char *, int, const char *, const char *, void *, int, int) = function("fmi2Instantiate");
    return make("host", 1, guid, resources, callbacks, 0, 0);
}

static void enter_initialization(void *c) {
    check(((int (*)(void *, int, double, double, int, double))function("fmi2SetupExperiment"))(c, 0, 0, 0, 0, 0));
    check(((int (*)(void *))function("fmi2EnterInitializationMode"))(c));
}

#endif

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

/* A swing takes 50 units of time. */
static double *pattern(char kind, const char *range, double h) {
    double low = atof(range), high = atof(strchr(range, ':') + 1), *values = malloc(PATTERN * sizeof *values);
    for (int k = 0; k < PATTERN; k++)
        values[k] = low + (high - low) * (kind == '~' ? 0.5 + 0.5 * sin(2 * M_PI * h * k / 50) : rand() / (double)RAND_MAX);
    return values;
}

int main(int argc, char **argv) {
    double began = seconds();
    if (argc < 7 || !(library = dlopen(argv[1], RTLD_NOW))) return 1;
    void *c = instantiate(argv[2], argv[3]);
    if (!c) return 2;
    double start_up = seconds() - began;

    Accessor set_real = function(NAME("SetReal", "SetFloat64")), get_real = function(NAME("GetReal", "GetFloat64"));
    Accessor set_integer = function(NAME("SetInteger", "SetInt32")), get_integer = function(NAME("GetInteger", "GetInt32"));
    DoStep do_step = function(SAME("DoStep"));
    bool answers[3];
    double reached;
    unsigned inputs[MOST], outputs[MOST], counts[MOST], rising = 0;
    size_t input_count = 0, output_count = 0, count_count = 0;
    double *patterns[MOST], values[MOST], results[MOST], rise = 0;
    double h = atof(argv[6]);
    int totals[MOST];
    for (int i = 7; i < argc && i < 7 + MOST; i++) {
        unsigned reference = (unsigned)atoi(argv[i] + 1);
        const char *text = strchr(argv[i], '=') ? strchr(argv[i], '=') + 1 : "";
        double real = atof(text);
        int integer = atoi(text);
        switch (argv[i][0]) {
        case 'R': check(set_real(c, &reference, 1, &real, 1)); break;
        case 'I': check(set_integer(c, &reference, 1, &integer, 1)); break;
        case 'B': check(((Accessor)function(SAME("SetBoolean")))(c, &reference, 1, &integer, 1)); break;
        case 'S': check(((Accessor)function(SAME("SetString")))(c, &reference, 1, &text, 1)); break;
        case '?': outputs[output_count++] = reference; break;
        case '#': counts[count_count++] = reference; break;
        case '+': rising = reference, rise = real; break;
        default:
            patterns[input_count] = pattern(argv[i][0], text, h);
            check(set_real(c, &reference, 1, patterns[input_count], 1));
            inputs[input_count++] = reference;
        }
    }
    enter_initialization(c);
    check(((int (*)(void *))function(SAME("ExitInitializationMode")))(c));

    long warm_up = atol(argv[4]), steps = atol(argv[5]);
    for (long k = 0; k < warm_up + steps; k++) {
        if (k == warm_up) began = seconds();
        for (size_t i = 0; i < input_count; i++) values[i] = patterns[i][k % PATTERN];
        int total = (int)(rise * (k + 1));
        if (input_count) check(set_real(c, inputs, input_count, values, input_count));
        if (rise) check(set_integer(c, &rising, 1, &total, 1));
        check(do_step(c, k * h, h, 1, answers, answers + 1, answers + 2, &reached));
        if (output_count) check(get_real(c, outputs, output_count, results, output_count));
        if (count_count) check(get_integer(c, counts, count_count, totals, count_count));
    }
    printf("%.3f %.4f", 1e3 * start_up, 1e6 * (seconds() - began) / steps);
    for (size_t i = 0; i < output_count; i++) printf(" %.17g", results[i]);
    for (size_t i = 0; i < count_count; i++) printf(" %d", totals[i]);
    printf("\n");
    check(((int (*)(void *))function(SAME("Terminate")))(c));
    ((void (*)(void *))function(SAME("FreeInstance")))(c);
    return 0;
}
