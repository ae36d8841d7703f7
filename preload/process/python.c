// Finds the script's line by asking the interpreter for its frames, which is allowed wherever a
// __del__ method could run. The functions are those of CPython 3.10 and later, found by name, so
// the shim depends on no version's layout.
#include "preload/process/python.h"

#include "preload/core/isolation.h"
#include "preload/core/lock.h"
#include "preload/core/recorder.h"
#include "preload/core/sites.h"
#include "preload/process/python_frames.h"
#include "tracepoints/runtimes.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { MAX_DEPTH = 64, MAX_CODES = 1 << 14 };

// clang-format off
#define FUNCTIONS(F) \
    F(int, Py_IsInitialized, void) \
    F(void *, PyInterpreterState_Head, void) \
    F(void *, PyInterpreterState_Main, void) \
    F(void *, PyGILState_GetThisThreadState, void) \
    F(void, PyEval_RestoreThread, void *) \
    F(void *, PyEval_SaveThread, void) \
    F(int, PyGC_Disable, void) \
    F(int, PyGC_Enable, void) \
    F(void, PyErr_Fetch, void **, void **, void **) \
    F(void, PyErr_Restore, void *, void *, void *) \
    F(void *, PyThreadState_GetFrame, void *) \
    F(void *, PyFrame_GetBack, void *) \
    F(void *, PyFrame_GetCode, void *) \
    F(int, PyFrame_GetLineNumber, void *) \
    F(void *, PyObject_GetAttrString, void *, const char *) \
    F(void *, PyUnicode_AsEncodedString, void *, const char *, const char *) \
    F(const char *, PyBytes_AsString, void *) \
    F(void, Py_IncRef, void *) \
    F(void, Py_DecRef, void *)
// clang-format on

#define DECLARE(result, name, ...) static result (*name)(__VA_ARGS__);
FUNCTIONS(DECLARE)
static void *(*running_thread)(void); // has another name from CPython 3.13 on

// A function or a module's body. The reference that it holds keeps the address from being reused.
struct code {
    void *object;
    char *file, *function; // NULL for PyOpenCL's own code
    struct line *lines;
    UT_hash_handle hh;
};

struct line {
    int number;
    const void *site;
    UT_hash_handle hh;
};

static _Atomic(char *) package; // PyOpenCL's folder, with its last slash
static bool has_functions;
static bool collects_at_allocation; // as CPython does before 3.12

// Needed only for an interpreter without a global lock. It is never held across a call of Python's:
// such a call may wait for all threads to pause, which a thread that is waiting for this lock
// cannot do.
static lock_t lock;
static struct code *codes;

static void find_functions(void)
{
    bool is_missing = false;
#define FIND(result, name, ...) is_missing |= !(name = dlsym(RTLD_DEFAULT, #name));
    FUNCTIONS(FIND)
    if (!(running_thread = dlsym(RTLD_DEFAULT, "PyThreadState_GetUnchecked")))
        running_thread = dlsym(RTLD_DEFAULT, "_PyThreadState_UncheckedGet");
    collects_at_allocation = !dlsym(RTLD_DEFAULT, "PyErr_GetRaisedException");
    dlerror();
    has_functions = !is_missing && running_thread;
}

// Whether this file is PyOpenCL's extension module.
static bool adopt_module(const char *path)
{
    const char *name = basename(path);
    if (!strstr(path, "/pyopencl/_cl."))
        return false;
    static pthread_once_t found = PTHREAD_ONCE_INIT;
    pthread_once(&found, find_functions);
    if (!package)
        package = strndup(path, (size_t)(name - path));
    return has_functions && package;
}

static char *copy_attribute(void *object, const char *name)
{
    void *text = PyObject_GetAttrString(object, name);
    void *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape") : NULL;
    char *copy = bytes ? strdup(PyBytes_AsString(bytes)) : NULL;
    Py_DecRef(bytes);
    Py_DecRef(text);
    return copy;
}

// PyOpenCL generates a function for each kernel, and wraps its own in those of pytools.
static bool is_pyopencl_internal(const char *file)
{
    const char *const starts[] = {package, "<pyopencl ", "<generated "};
    for (size_t i = 0; i < LENGTH(starts); i++) {
        if (strncmp(file, starts[i], strlen(starts[i])) == 0)
            return true;
    }
    return strstr(file, "-packages/pytools/") != NULL;
}

static struct code *new_code(void *object)
{
    char *file = copy_attribute(object, "co_filename");
    struct code *code = file ? calloc(1, sizeof *code) : NULL;
    if (code) {
        Py_IncRef(code->object = object);
        if (!is_pyopencl_internal(file) && (code->function = copy_attribute(object, "co_name")))
            code->file = strdup(file);
    }
    free(file);
    return code;
}

static struct code *find_code(void *object)
{
    struct code *known, *made;
    lock_take(&lock);
    HASH_FIND_PTR(codes, &object, known);
    bool has_room = HASH_COUNT(codes) < MAX_CODES;
    lock_drop(&lock);
    if (known || !has_room || !(made = new_code(object)))
        return known;
    // Another thread may have added its own by now. Either serves.
    lock_take(&lock);
    HASH_ADD_PTR(codes, object, made);
    lock_drop(&lock);
    return made;
}

static const void *find_line(struct code *code, int number)
{
    struct line *line;
    lock_take(&lock);
    HASH_FIND_INT(code->lines, &number, line);
    bool is_new = !line && (line = malloc(sizeof *line));
    if (is_new) {
        *line = (struct line){.number = number,
                              .site = python_frames_new_line(code->file, code->function, number)};
        HASH_ADD_INT(code->lines, number, line);
    }
    lock_drop(&lock);
    if (is_new && line->site) {
        struct site *site = sites_find(line->site);
        site->is_script_line = true;
        site->in_library = trace_script_is_installed(code->file);
    }
    return line ? line->site : NULL;
}

static const void *walk(void *thread)
{
    const void *line = NULL;
    void *frame = PyThreadState_GetFrame(thread);
    for (int depth = 0; frame && depth < MAX_DEPTH; depth++) {
        void *object = PyFrame_GetCode(frame);
        struct code *code = find_code(object);
        Py_DecRef(object);
        if (code && code->file)
            line = find_line(code, PyFrame_GetLineNumber(frame));
        void *caller = code && !code->file ? PyFrame_GetBack(frame) : NULL;
        Py_DecRef(frame);
        frame = caller;
    }
    Py_DecRef(frame);
    return line;
}

static void hang(void *unused)
{
    (void)unused;
    for (;;)
        pause();
}

// While the interpreter shuts down, it ends any other thread that asks for its lock. Unwinding that
// thread through PyOpenCL would abort the process, so the thread blocks for ever instead, as it
// might have in the driver.
static void take_interpreter(void *thread)
{
    pthread_cleanup_push(hang, NULL);
    PyEval_RestoreThread(thread);
    pthread_cleanup_pop(false);
}

static const void *current_line(void)
{
    // A driver's thread runs no script, and this finds only a thread of the main interpreter.
    void *thread = Py_IsInitialized() ? PyGILState_GetThisThreadState() : NULL;
    if (!thread || PyInterpreterState_Head() != PyInterpreterState_Main())
        return NULL;
    ISOLATED;
    // PyOpenCL gives up the interpreter's lock just before a call that can block, and holds none of
    // its own: to take it back is as if the thread had been switched out a moment earlier.
    // PyGILState_Ensure() won't do: its release would delete again a state that is being cleared.
    bool has_given_up = running_thread() != thread;
    if (has_given_up)
        take_interpreter(thread);
    // A frame is allocated on demand, which must neither start a collection nor lose an exception.
    bool was_collecting = collects_at_allocation && PyGC_Disable();
    void *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    const void *line = walk(thread);
    PyErr_Restore(type, value, traceback);
    if (was_collecting)
        PyGC_Enable();
    if (has_given_up)
        PyEval_SaveThread();
    return line;
}

void python_attach(void)
{
    static struct interpreter python = {adopt_module, current_line, python_frames_list, NULL};
    python.code = python_frames_code();
    sites_interpreter = &python;
}
