/* What the launcher's files share. It needs no Python headers, so that one build serves every Python. */
#ifndef LAUNCHER_H
#define LAUNCHER_H

#include <stdarg.h>
#include <stddef.h>

/* system.c: the operating system. All paths are UTF-8, in buffers of PATH_SIZE. */

#define PATH_SIZE 4096

#ifdef __aarch64__
#define ARCHITECTURE "aarch64"
#else
#define ARCHITECTURE "x86_64"
#endif

#if defined(_WIN32)
#define SYSTEM "windows"
#elif defined(__APPLE__)
#define SYSTEM "darwin"
#else
#define SYSTEM "linux"
#endif

#define PLATFORM ARCHITECTURE "-" SYSTEM
#define IS_WINDOWS (!strcmp(SYSTEM, "windows"))
#define DEFAULT_PYTHON (IS_WINDOWS ? "python" : "python3")

/* Writes the parts, up to a NULL, to `out`, and returns it. What does not fit in PATH_SIZE is cut off. */
char *join(char *out, ...);
/* The file's contents, to be freed by the caller, or NULL. */
char *read_file(const char *path);
int file_exists(const char *path);
/* What `python -I -S script` prints, to be freed by the caller, or NULL. */
char *run_python(const char *python, const char *script);
int get_environment(const char *name, char *out);
/* The index-th Python that the system has a record of, apart from those on PATH. */
int registered_python(int index, char *out);
int own_folder(char *out);
void *load_library(const char *path);
/* The library in this process that exports a symbol, or NULL. */
void *library_with(const char *symbol);
void *find_symbol(void *library, const char *symbol);
/* A lock for the whole process: each FMU has its own copy of the launcher, and they start one Python. */
void *lock_process(void);
void unlock_process(void *lock);

/* python.c: the interpreter, through its stable ABI. */

typedef struct PyObject PyObject;

#define PYTHON_FUNCTIONS(F)                                               \
    F(int, Py_IsInitialized, (void))                                      \
    F(const char *, Py_GetVersion, (void))                                \
    F(void, Py_InitializeEx, (int))                                       \
    F(void *, Py_DecodeLocale, (const char *, size_t *))                  \
    F(void, PyMem_RawFree, (void *))                                      \
    F(void, Py_DecRef, (PyObject *))                                      \
    F(PyObject *, Py_BuildValue, (const char *, ...))                     \
    F(PyObject *, Py_CompileString, (const char *, const char *, int))    \
    F(PyObject *, PyEval_EvalCode, (PyObject *, PyObject *, PyObject *))  \
    F(PyObject *, PyEval_GetBuiltins, (void))                             \
    F(void *, PyEval_SaveThread, (void))                                  \
    F(int, PyGILState_Ensure, (void))                                     \
    F(void, PyGILState_Release, (int))                                    \
    F(void *, PyGILState_GetThisThreadState, (void))                      \
    F(unsigned long, PyThread_get_thread_native_id, (void))               \
    F(PyObject *, Py_VaBuildValue, (const char *, va_list))               \
    F(int, PyArg_ParseTuple, (PyObject *, const char *, ...))             \
    F(PyObject *, PyObject_CallObject, (PyObject *, PyObject *))          \
    F(PyObject *, PyObject_CallFunction, (PyObject *, const char *, ...)) \
    F(PyObject *, PyObject_CallFunctionObjArgs, (PyObject *, ...))        \
    F(PyObject *, PyObject_GetAttr, (PyObject *, PyObject *))             \
    F(PyObject *, PyObject_GetAttrString, (PyObject *, const char *))     \
    F(int, PyObject_SetAttr, (PyObject *, PyObject *, PyObject *))        \
    F(int, PyObject_IsTrue, (PyObject *))                                 \
    F(PyObject *, PyObject_Repr, (PyObject *))                            \
    F(PyObject *, PyDict_GetItemString, (PyObject *, const char *))       \
    F(PyObject *, PyList_New, (ptrdiff_t))                                \
    F(ptrdiff_t, PyList_Size, (PyObject *))                               \
    F(PyObject *, PyList_GetItem, (PyObject *, ptrdiff_t))                \
    F(int, PyList_SetItem, (PyObject *, ptrdiff_t, PyObject *))           \
    F(PyObject *, PyFloat_FromDouble, (double))                           \
    F(double, PyFloat_AsDouble, (PyObject *))                             \
    F(PyObject *, PyLong_FromLongLong, (long long))                       \
    F(long long, PyLong_AsLongLong, (PyObject *))                         \
    F(PyObject *, PyBool_FromLong, (long))                                \
    F(PyObject *, PyUnicode_DecodeUTF8, (const char *, ptrdiff_t, const char *)) \
    F(const char *, PyUnicode_AsUTF8AndSize, (PyObject *, ptrdiff_t *))   \
    F(PyObject *, PyBytes_FromStringAndSize, (const char *, ptrdiff_t))   \
    F(int, PyBytes_AsStringAndSize, (PyObject *, char **, ptrdiff_t *))   \
    F(PyObject *, PyErr_Occurred, (void))                                 \
    F(void, PyErr_Clear, (void))                                          \
    F(void, PyErr_Fetch, (PyObject **, PyObject **, PyObject **))         \
    F(void, PyErr_NormalizeException, (PyObject **, PyObject **, PyObject **)) \
    F(int, PyException_SetTraceback, (PyObject *, PyObject *))

#define DECLARE(result, name, parameters) extern result(*name) parameters;
PYTHON_FUNCTIONS(DECLARE)

/* Finds Python and starts it, unless it runs. `problem` gets the reason for a failure, or else a warning, or "". */
int ensure_python(const char *resources, char *problem);
/* Takes the pending exception. */
PyObject *take_exception(void);

/* resources.c */

/* Finds the FMU's resources folder from the host's URI or path for it. */
int find_resources(const char *uri, char *out);

#endif
