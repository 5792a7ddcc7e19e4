/* Finding and starting Python. It is never finalized: other FMUs may use it, and it cannot be started twice. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "launcher.h"

#define DEFINE(result, name, parameters) result(*name) parameters;
PYTHON_FUNCTIONS(DEFINE)

#define VARIABLE "FMU_COMPONENTS_PYTHON"
#define OLDEST_MINOR_VERSION 10

static void *python;

static int bind_functions(void *library) {
    const char *(*version)(void) = find_symbol(library, "Py_GetVersion");
    if (!version || strncmp(version(), "3.", 2) || atoi(version() + 2) < OLDEST_MINOR_VERSION) return 0;
#define BIND(result, name, parameters) \
    if (!(name = find_symbol(library, #name))) return 0;
    PYTHON_FUNCTIONS(BIND)
    python = library;
    return 1;
}

static void set_flag(const char *name) {
    int *flag = find_symbol(python, name);
    if (flag) *flag = 1;
}

static void set_path(const char *setter, const char *path) {
    void (*set)(const void *) = find_symbol(python, setter);
    void *wide = set && *path ? Py_DecodeLocale(path, NULL) : NULL;
    if (wide) set(wide); /* every Python that comes here keeps a copy */
    PyMem_RawFree(wide);
}

/* From Python 3.14 on. A new configuration is isolated. */
static void start_by_name(void *config, const char *home, const char *executable) {
    int (*set_number)(void *, const char *, int64_t) = find_symbol(python, "PyInitConfig_SetInt");
    int (*set_text)(void *, const char *, const char *) = find_symbol(python, "PyInitConfig_SetStr");
    int (*initialize)(void *) = find_symbol(python, "Py_InitializeFromInitConfig");
    void (*release)(void *) = find_symbol(python, "PyInitConfig_Free");
    int has_failed = set_number(config, "utf8_mode", 1) || set_number(config, "site_import", 0) ||
                     (*home && set_text(config, "home", home)) ||
                     (*executable && set_text(config, "program_name", executable));
    if (!has_failed) initialize(config);
    release(config);
}

/* Up to Python 3.13, where only global flags do not depend on the version. Python 3.16 has none of them. */
static void start_by_flags(const char *home, const char *executable) {
    /* PyPreConfig is a row of ints, of which utf8_mode is the eighth; Windows has one more before it. */
    typedef struct { int type; const char *function, *message; int exit_code; } PyStatus;
    int preconfig[32] = {0};
    void (*isolated)(int *) = find_symbol(python, "PyPreConfig_InitIsolatedConfig");
    PyStatus (*preinitialize)(const int *) = find_symbol(python, "Py_PreInitialize");
    if (isolated && preinitialize) {
        isolated(preconfig);
        preconfig[IS_WINDOWS ? 8 : 7] = 1;
        preinitialize(preconfig);
    }
    set_flag("Py_IsolatedFlag");
    set_flag("Py_IgnoreEnvironmentFlag");
    set_flag("Py_NoSiteFlag");
    set_path("Py_SetPythonHome", home);
    set_path("Py_SetProgramName", executable);
    Py_InitializeEx(0);
}

/* Starts Python isolated and in UTF-8 mode, and leaves the host's locale, signal handlers and environment alone. */
static int start(const char *home, const char *executable) {
    void *(*create)(void) = find_symbol(python, "PyInitConfig_Create"), *config = create ? create() : NULL;
    if (config) start_by_name(config, home, executable);
    if (!create) start_by_flags(home, executable);
    if (!Py_IsInitialized()) return 0;
    PyEval_SaveThread();
    return 1;
}

static const char *next_line(char **text) {
    char *line = *text;
    *text += strcspn(line, "\n");
    if (**text) *(*text)++ = '\0';
    return line;
}

/* Starts the Python in a description from locate.py, whose paths may be relative to `base`. Frees the description. */
static int start_described(char *description, const char *base) {
    if (!description) return 0;
    char library[PATH_SIZE], home[PATH_SIZE], landmark[PATH_SIZE], *rest = description;
    join(library, base, next_line(&rest), NULL);
    join(home, base, next_line(&rest), NULL);
    join(landmark, base, next_line(&rest), NULL);
    /* A Python that cannot find its standard library aborts the process. A colon would split the home in two. */
    int is_whole = *description && file_exists(landmark) && (IS_WINDOWS || !strchr(home, ':'));
    void *loaded = is_whole ? load_library(library) : NULL;
    int is_bound = loaded && bind_functions(loaded);
    int is_running = is_bound && (Py_IsInitialized() || start(home, next_line(&rest)));
    free(description);
    return is_running;
}

static int find_and_start(const char *resources, char *problem) {
    char path[PATH_SIZE], base[PATH_SIZE], script[PATH_SIZE];
    void *hosts = library_with("Py_IsInitialized");
    if (hosts && !bind_functions(hosts)) {
        join(problem, "the host's Python is older than 3.10. Run the host on a newer one", NULL);
        return 0;
    }
    if (hosts && (Py_IsInitialized() || start("", ""))) return 1;

    join(base, resources, "/runtime/" PLATFORM "/", NULL);
    if (start_described(read_file(join(path, base, "python.txt", NULL)), base)) return 1;
    join(script, resources, "/locate.py", NULL);
    if (get_environment(VARIABLE, path)) {
        if (start_described(run_python(path, script), "")) return 1;
        join(problem, VARIABLE " = ", path, ": this is not Python 3.10 or later with a shared library. ", NULL);
    }
    if (start_described(read_file(join(path, resources, "/python-" PLATFORM ".txt", NULL)), "")) return 1;
    if (start_described(run_python(DEFAULT_PYTHON, script), "")) return 1;
    for (int index = 0; registered_python(index, path); index++)
        if (start_described(run_python(path, script), "")) return 1;

    join(problem, join(path, problem, NULL),
         "This FMU needs 64-bit Python 3.10 or later with its shared library, and found none. Install one (on Debian "
         "or conda also libpython), or set " VARIABLE " to its executable, or build the FMU with --standalone", NULL);
    return 0;
}

int ensure_python(const char *resources, char *problem) {
    *problem = '\0';
    void *lock = lock_process();
    int is_ready = (python && Py_IsInitialized()) || find_and_start(resources, problem);
    unlock_process(lock);
    return is_ready;
}

PyObject *take_exception(void) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (value && traceback) PyException_SetTraceback(value, traceback);
    Py_DecRef(type);
    Py_DecRef(traceback);
    return value;
}
