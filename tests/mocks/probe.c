/* A tank, x' = u, as an FMU of version FMI (2 or 3). It aborts the process on any call that the standard forbids.
   Reals: 0 x, 1 u, 2 calls, 3 stop, 4 tolerance, 5 shortest, 6 longest, 7 local, 8 events, 9 y; then the parameters
   10 quitAt, 11 mostStep, 12 fatalAt, 13 alarm, 14 tick, 15 gain, 16 twice (calculated), 17 gear (a discrete input). */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { NEW, CONFIGURING, INITIALIZING, EVENT, STEP, DISCARDED, OVER };
typedef struct { double v[18], now, ticks, vector[8]; int mode, events, integer; uint64_t lanes, serial; int8_t trim; } P;
static int is_broken;
#define NEED(condition) if (is_broken || !(condition)) abort()

static P *create(int events) {
    P *p = calloc(1, sizeof *p);
    p->v[5] = p->v[10] = p->v[11] = p->v[12] = p->v[13] = p->v[14] = 1e30;
    p->v[15] = 1, p->lanes = 2, p->events = events;
    return p;
}
static double get(P *p, unsigned r) {
    NEED(r != 7 || p->mode > INITIALIZING);
    return r == 9 ? p->v[15] * p->v[1] : r == 16 ? 2 * p->v[15] : p->v[r];
}
static void set(P *p, unsigned r, double x) {
    NEED(p->mode < DISCARDED && (r != 17 || !p->events || p->mode != STEP));
    p->v[r] = x;
}
/* Returns 0, 2 for a step that is too long, or 4. It ends at quitAt, and with `early` at the alarm. */
static int step(P *p, double t, double h, int early) {
    NEED(p->mode == STEP && h > 0 && fabs(t - p->now) <= 1e-9 * (1 + t) && t + h <= p->v[3]);
    if (t + h > p->v[12]) return is_broken = 4;
    if (h > p->v[11]) return p->v[0] = NAN, p->mode = DISCARDED, 2;
    p->v[2]++, p->v[5] = fmin(p->v[5], h), p->v[6] = fmax(p->v[6], h), p->v[7] = 7;
    p->now = fmin(fmin(t + h, p->v[10]), early && t < p->v[13] ? p->v[13] : 1e30);
    p->v[0] += p->v[1] * (p->now - t);
    return 0;
}
static int save(P *p, void **state) { NEED(p->mode == STEP); return *state = memcpy(malloc(sizeof *p), p, sizeof *p), 0; }
static int restore(P *p, void *state) { NEED(1); return *p = *(P *)state, 0; }
static int release(void **state) { NEED(1); free(*state); return *state = NULL, 0; }

#if FMI == 2
void *fmi2Instantiate() { return create(0); }
void fmi2FreeInstance(P *p) { NEED(1); free(p); }
int fmi2SetupExperiment(P *p, int has, double tolerance, double start, int stops, double stop) {
    return p->now = start, p->v[3] = stop, p->v[4] = has ? tolerance : -1, 0;
}
int fmi2EnterInitializationMode(P *p) { return p->mode = INITIALIZING, 0; }
int fmi2ExitInitializationMode(P *p) { return p->mode = STEP, 0; }
int fmi2Terminate(P *p) { NEED(p->mode >= STEP); return p->mode = OVER, 0; }
int fmi2GetReal(P *p, unsigned *r, size_t n, double *x) { while (n--) x[n] = get(p, r[n]); return 0; }
int fmi2SetReal(P *p, unsigned *r, size_t n, double *x) { while (n--) set(p, r[n], x[n]); return 0; }
int fmi2GetInteger(P *p, unsigned *r, size_t n, int *x) { while (n--) x[n] = p->integer; return 0; }
int fmi2SetInteger(P *p, unsigned *r, size_t n, int *x) { return p->integer = *x, 0; }
int fmi2DoStep(P *p, double t, double h, int last) {
    int status = step(p, t, h, 0);
    return status ? status : p->now >= p->v[10] ? p->mode = DISCARDED, 2 : 0;
}
int fmi2GetBooleanStatus(P *p, int kind, int *x) { return *x = p->now >= p->v[10], 0; }
int fmi2GetRealStatus(P *p, int kind, double *x) { return *x = p->now, 0; }
int fmi2GetFMUstate(P *p, void **state) { return save(p, state); }
int fmi2SetFMUstate(P *p, void *state) { return restore(p, state); }
int fmi2FreeFMUstate(P *p, void **state) { return release(state); }
#else
void *fmi3InstantiateCoSimulation(char *a, char *b, char *c, char d, char e, char events) { return create(events); }
void fmi3FreeInstance(P *p) { NEED(1); free(p); }
int fmi3EnterConfigurationMode(P *p) { NEED(p->mode == NEW); return p->mode = CONFIGURING, 0; }
int fmi3ExitConfigurationMode(P *p) { return p->mode = NEW, 0; }
int fmi3EnterInitializationMode(P *p, char has, double tolerance, double start, char stops, double stop) {
    return p->now = start, p->v[3] = stop, p->v[4] = has ? tolerance : -1, p->mode = INITIALIZING, 0;
}
int fmi3ExitInitializationMode(P *p) { return p->mode = p->events ? EVENT : STEP, 0; }
int fmi3EnterEventMode(P *p) { NEED(p->events && p->mode == STEP); return p->mode = EVENT, 0; }
int fmi3EnterStepMode(P *p) { NEED(p->mode == EVENT); return p->mode = STEP, 0; }
/* The alarm empties the tank. Each tick counts, and is told in advance. */
int fmi3UpdateDiscreteStates(P *p, char *again, char *quit, char *a, char *b, char *has_next, double *next) {
    NEED(p->mode == EVENT);
    *again = p->now == p->v[13] && p->v[0] != 0;
    if (*again) p->v[0] = 0;
    if (fabs(p->now - (p->ticks + 1) * p->v[14]) < 1e-9) p->v[8] = ++p->ticks;
    return *quit = *a = *b = 0, *has_next = p->v[14] < 1e30, *next = (p->ticks + 1) * p->v[14], 0;
}
int fmi3Terminate(P *p) { NEED(p->mode >= EVENT); return p->mode = OVER, 0; }
/* The array, 20 in and 21 out, has `lanes` elements. */
int fmi3GetFloat64(P *p, unsigned *r, size_t n, double *x, size_t size) {
    double *end = x + size;
    for (; n--; r++) for (size_t i = 0; i < (*r < 20 ? 1 : p->lanes); i++) *x++ = *r < 20 ? get(p, *r) : p->vector[i] * (*r - 19);
    NEED(x == end);
    return 0;
}
int fmi3SetFloat64(P *p, unsigned *r, size_t n, double *x, size_t size) {
    double *end = x + size;
    for (; n--; r++) for (size_t i = 0; i < (*r < 20 ? 1 : p->lanes); i++) if (*r < 20) set(p, *r, *x++); else p->vector[i] = *x++;
    NEED(x == end);
    return 0;
}
int fmi3GetUInt64(P *p, unsigned *r, size_t n, uint64_t *x) { while (n--) x[n] = r[n] == 30 ? p->lanes : p->serial; return 0; }
int fmi3SetUInt64(P *p, unsigned *r, size_t n, uint64_t *x) {
    NEED(*r != 30 || p->mode == CONFIGURING);
    return *(*r == 30 ? &p->lanes : &p->serial) = *x, 0;
}
int fmi3GetInt8(P *p, unsigned *r, size_t n, int8_t *x) { while (n--) x[n] = p->trim; return 0; }
int fmi3SetInt8(P *p, unsigned *r, size_t n, int8_t *x) { return p->trim = *x, 0; }
int fmi3DoStep(P *p, double t, double h, char last, char *event, char *quit, char *early, double *reached) {
    int status = step(p, t, h, p->events);
    return *event = p->events && p->now == p->v[13], *quit = p->now >= p->v[10], *early = !status && p->now < t + h, *reached = p->now, status;
}
int fmi3GetFMUState(P *p, void **state) { return save(p, state); }
int fmi3SetFMUState(P *p, void *state) { return restore(p, state); }
int fmi3FreeFMUState(P *p, void **state) { return release(state); }
#endif
