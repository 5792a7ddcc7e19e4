/* The launcher's use of the operating system. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

#include "launcher.h"

#define OUTPUT_SIZE (4 * PATH_SIZE)

char *join(char *out, ...) {
    size_t used = 0;
    va_list parts;
    va_start(parts, out);
    for (const char *part; (part = va_arg(parts, const char *));)
        while (*part && used < PATH_SIZE - 1) out[used++] = *part++;
    va_end(parts);
    out[used] = '\0';
    return out;
}

static int cut_last_part(char *path) {
    char *end = path + strlen(path);
    while (end > path && *end != '/' && *end != '\\') end--;
    *end = '\0';
    return end > path;
}

#ifdef _WIN32

#define PSAPI_VERSION 2
#include <windows.h>
#include <psapi.h>

/* The launcher is linked without start-up code, which takes the compiler most of a minute to build. */
BOOL WINAPI DllMainCRTStartup(HINSTANCE library, DWORD reason, LPVOID reserved) { return TRUE; }

static wchar_t *widen(const char *text, wchar_t *out) {
    if (!MultiByteToWideChar(CP_UTF8, 0, text, -1, out, PATH_SIZE)) out[0] = L'\0';
    return out;
}

static int narrow(const wchar_t *text, char *out) {
    return WideCharToMultiByte(CP_UTF8, 0, text, -1, out, PATH_SIZE, NULL, NULL) > 1;
}

static wchar_t *native_path(const char *path, wchar_t *out) {
    for (wchar_t *at = widen(path, out); *at; at++)
        if (*at == L'/') *at = L'\\';
    return out;
}

static char *read_all(HANDLE file, size_t limit) {
    char *text = calloc(limit + 1, 1);
    DWORD used = 0, got;
    while (text && used < limit && ReadFile(file, text + used, (DWORD)(limit - used), &got, NULL) && got) used += got;
    CloseHandle(file);
    return text;
}

char *read_file(const char *path) {
    wchar_t wide[PATH_SIZE];
    HANDLE file = CreateFileW(native_path(path, wide), GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    return file == INVALID_HANDLE_VALUE ? NULL : read_all(file, GetFileSize(file, NULL));
}

int file_exists(const char *path) {
    wchar_t wide[PATH_SIZE];
    return GetFileAttributesW(native_path(path, wide)) != INVALID_FILE_ATTRIBUTES;
}

char *run_python(const char *python, const char *script) {
    char command[PATH_SIZE];
    wchar_t wide[PATH_SIZE];
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    HANDLE from, to;
    if (!CreatePipe(&from, &to, &inherited, 0)) return NULL;
    SetHandleInformation(from, HANDLE_FLAG_INHERIT, 0);
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdOutput = to};
    PROCESS_INFORMATION child;
    widen(join(command, "\"", python, "\" -I -S \"", script, "\"", NULL), wide);
    if (CreateProcessW(NULL, wide, NULL, NULL, TRUE, CREATE_NO_WINDOW, NULL, NULL, &startup, &child)) {
        CloseHandle(child.hProcess);
        CloseHandle(child.hThread);
    }
    CloseHandle(to);
    return read_all(from, OUTPUT_SIZE);
}

int get_environment(const char *name, char *out) {
    wchar_t wide[PATH_SIZE], value[PATH_SIZE];
    DWORD length = GetEnvironmentVariableW(widen(name, wide), value, PATH_SIZE);
    return length && length < PATH_SIZE && narrow(value, out);
}

/* Installers register under Software\Python (PEP 514). */
int registered_python(int index, char *out) {
    HKEY roots[] = {HKEY_CURRENT_USER, HKEY_LOCAL_MACHINE}, companies, tags;
    wchar_t name[PATH_SIZE], path[PATH_SIZE];
    int found = 0;
    for (int root = 0; root < 2 && !found; root++) {
        if (RegOpenKeyExW(roots[root], L"Software\\Python", 0, KEY_READ, &companies)) continue;
        for (DWORD company = 0; !found && !RegEnumKeyW(companies, company, name, 256); company++) {
            if (RegOpenKeyExW(companies, name, 0, KEY_READ, &tags)) continue;
            for (DWORD tag = 0; !found && !RegEnumKeyW(tags, tag, name, 256); tag++) {
                DWORD size = sizeof path;
                lstrcatW(name, L"\\InstallPath");
                if (!RegGetValueW(tags, name, L"ExecutablePath", RRF_RT_REG_SZ, NULL, path, &size) && !index--)
                    found = narrow(path, out);
            }
            RegCloseKey(tags);
        }
        RegCloseKey(companies);
    }
    return found;
}

int own_folder(char *out) {
    HMODULE self;
    wchar_t path[PATH_SIZE];
    DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    return GetModuleHandleExW(flags, (LPCWSTR)(void *)own_folder, &self) && GetModuleFileNameW(self, path, PATH_SIZE) &&
           narrow(path, out) && cut_last_part(out);
}

void *load_library(const char *path) {
    wchar_t wide[PATH_SIZE];
    return LoadLibraryExW(native_path(path, wide), NULL, LOAD_WITH_ALTERED_SEARCH_PATH);
}

void *library_with(const char *symbol) {
    HMODULE modules[2048];
    DWORD size = 0;
    EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (size_t i = 0; i < size / sizeof *modules && i < sizeof modules / sizeof *modules; i++) {
        /* python3.dll only forwards, so ask who owns the address. That also keeps the library loaded. */
        void *address = find_symbol(modules[i], symbol);
        HMODULE owner;
        if (address && GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address, &owner)) return owner;
    }
    return NULL;
}

void *find_symbol(void *library, const char *symbol) { return (void *)GetProcAddress(library, symbol); }

void *lock_process(void) {
    wchar_t name[] = L"Local\\fmu-components-00000000";
    wchar_t *digit = name + lstrlenW(name);
    for (DWORD id = GetCurrentProcessId(); id; id >>= 4) *--digit = L'a' + (id & 15);
    HANDLE mutex = CreateMutexW(NULL, FALSE, name);
    WaitForSingleObject(mutex, INFINITE);
    return mutex;
}

void unlock_process(void *lock) {
    ReleaseMutex(lock);
    CloseHandle(lock);
}

#else

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

/* All that macOS needs of its own. A library has no `environ` there, and a pipe cannot be made with flags. */
#ifdef __APPLE__
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#define pipe2(ends, flags) (pipe(ends) || fcntl(ends[0], F_SETFD, FD_CLOEXEC) || fcntl(ends[1], F_SETFD, FD_CLOEXEC))
#endif

static char *read_all(int file, size_t limit) {
    char *text = calloc(limit + 1, 1);
    for (size_t used = 0; text && used < limit;) {
        ssize_t got = read(file, text + used, limit - used);
        if (got > 0) used += (size_t)got;
        else if (!got || errno != EINTR) break;
    }
    close(file);
    return text;
}

char *read_file(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return NULL;
    off_t size = lseek(file, 0, SEEK_END);
    lseek(file, 0, SEEK_SET);
    return read_all(file, size > 0 ? (size_t)size : 0);
}

int file_exists(const char *path) { return !access(path, R_OK); }

char *run_python(const char *python, const char *script) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    char *arguments[] = {(char *)python, "-I", "-S", (char *)script, NULL};
    pid_t child;
    int failed = posix_spawnp(&child, python, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char *output = read_all(ends[0], OUTPUT_SIZE);
    if (!failed) waitpid(child, NULL, 0);
    return output;
}

int get_environment(const char *name, char *out) { return *join(out, getenv(name), NULL) != '\0'; }

int registered_python(int index, char *out) {
    (void)index, (void)out;
    return 0;
}

int own_folder(char *out) {
    Dl_info info;
    return dladdr((void *)own_folder, &info) && cut_last_part(join(out, info.dli_fname, NULL));
}

/* Python's extension modules need its symbols to be global, and it cannot be unloaded. */
void *load_library(const char *path) { return dlopen(path, RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE); }

void *library_with(const char *symbol) {
    void *everything = dlopen(NULL, RTLD_NOW);
    return dlsym(everything, symbol) ? everything : NULL;
}

void *find_symbol(void *library, const char *symbol) { return dlsym(library, symbol); }

/* The lock on stderr is the one that every library in a process can name. */
void *lock_process(void) {
    flockfile(stderr);
    return stderr;
}

void unlock_process(void *lock) { funlockfile(lock); }

#endif
