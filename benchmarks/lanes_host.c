/* A bare FMI 2.0 host for many instances of a delay, each with one lane or more.

   lanes_host LIBRARY RESOURCES_URI GUID INSTANCES LANES STEPS STEP_SIZE DELAY INPUT OUTPUT

   The last three are the value references of the first lane. Those of the other lanes follow them.
   Prints the seconds until initialization has ended, the seconds for all steps, and the sum of the last outputs. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef int (*Accessor)(void *, const unsigned *, size_t, double *);
typedef int (*Call)(void *);

static void logger(void *environment, const char *name, int status, const char *category, const char *text, ...) {
    fprintf(stderr, "%s\n", text);
}

static void check(int status) {
    if (status > 1) exit(3);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static unsigned *references(const char *first, int count) {
    unsigned *all = malloc(count * sizeof *all);
    for (int k = 0; k < count; k++) all[k] = atoi(first) + k;
    return all;
}

int main(int argc, char **argv) {
    void *callbacks[] = {(void *)logger, (void *)calloc, (void *)free, NULL, NULL}, *library;
    double began = seconds(), sum = 0;
    if (argc != 11 || !(library = dlopen(argv[1], RTLD_NOW))) return 1;
    int count = atoi(argv[4]), lanes = atoi(argv[5]), steps = atoi(argv[6]);
    double h = atof(argv[7]), *values = malloc(lanes * sizeof *values);
    unsigned *delays = references(argv[8], lanes), *inputs = references(argv[9], lanes), *outputs = references(argv[10], lanes);
    void *(*instantiate)(const char *, int, const char *, const char *, void *, int, int) = dlsym(library, "fmi2Instantiate");
    int (*do_step)(void *, double, double, int) = dlsym(library, "fmi2DoStep");
    Accessor set = dlsym(library, "fmi2SetReal"), get = dlsym(library, "fmi2GetReal");
    void **instances = malloc(count * sizeof *instances);
    for (int i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "d%d", i);
        if (!(instances[i] = instantiate(name, 1, argv[3], argv[2], callbacks, 0, 0))) return 2;
        for (int k = 0; k < lanes; k++) values[k] = 2.01 + (i + k) % 7 * 0.3;
        check(set(instances[i], delays, lanes, values));
        check(((Call)dlsym(library, "fmi2EnterInitializationMode"))(instances[i]));
        check(((Call)dlsym(library, "fmi2ExitInitializationMode"))(instances[i]));
    }
    double started = seconds();
    for (int step = 0; step < steps; step++)
        for (int i = 0; i < count; i++) {
            for (int k = 0; k < lanes; k++) values[k] = 1 + (step + i + k) % 11;
            check(set(instances[i], inputs, lanes, values));
            check(do_step(instances[i], step * h, h, 1));
            check(get(instances[i], outputs, lanes, values));
            for (int k = 0; k < lanes && step == steps - 1; k++) sum += values[k];
        }
    printf("%.6f %.6f %.17g\n", started - began, seconds() - started, sum);
    return 0;
}
