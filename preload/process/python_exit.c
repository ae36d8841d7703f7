// A function in Python's `atexit` runs before any frame is freed, and waits for those who read.
#include "preload/process/python_exit.h"

#include "preload/process/python_api.h"

#include <stdatomic.h>
#include <unistd.h>

// After a fork, the count may include a thread that the child lacks.
enum { MOST_NAPS = 1000, NAP_MICROSECONDS = 1000 };

enum { UNASKED, ASKED, WATCHED, ENDING };

static atomic_int state;
static atomic_uint readers;
static _Thread_local enum { UNKNOWN, MAIN, OTHER } kind;

static void *await_readers(void *self, void *arguments, void *keywords)
{
    (void)self, (void)arguments, (void)keywords;
    state = ENDING;
    for (int naps = 0; readers && naps < MOST_NAPS; naps++)
        usleep(NAP_MICROSECONDS);
    return Py_BuildValue("");
}

// Runs on the main thread, between two steps of a script.
static int watch_exit(void *unused)
{
    (void)unused;
    static struct python_method method = {"ldchecker", await_readers, PYTHON_TAKES_KEYWORDS, NULL};
    void *module = PyImport_ImportModule("atexit");
    void *result = module ? PyObject_CallMethod(module, "register", "N",
                                                PyCFunction_NewEx(&method, NULL, NULL))
                          : NULL;
    if (result)
        state = WATCHED;
    Py_DecRef(result);
    Py_DecRef(module);
    PyErr_Clear();
    return 0;
}

bool python_exit_hold(void)
{
    if (kind == UNKNOWN)
        kind = gettid() == getpid() ? MAIN : OTHER;
    if (kind == OTHER)
        readers++;
    if (!Py_IsInitialized())
        return false;
    if (state == UNASKED && atomic_compare_exchange_strong(&state, &(int){UNASKED}, ASKED))
        Py_AddPendingCall(watch_exit, NULL);
    return kind == MAIN || state == WATCHED || PyGILState_Check();
}

void python_exit_allow(void)
{
    if (kind == OTHER)
        readers--;
}
