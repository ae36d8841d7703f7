// Gives CuPy a memory hook while it is being imported. Known to hold for CuPy 13.6 and 14.0.
#include "preload/frameworks/cupy.h"

#include "preload/core/isolation.h"
#include "preload/core/recorder.h"
#include "preload/core/settings.h"
#include "preload/frameworks/blocks.h"
#include "preload/process/lookups.h"
#include "preload/process/python_api.h"
#include "preload/process/session.h"

#include <string.h>

atomic_bool cupy_is_followed;
static atomic_bool is_awaited;
static _Thread_local bool has_hook;

void cupy_check_thread(void)
{
    if (!has_hook && atomic_exchange(&cupy_is_followed, false))
        blocks_remove_range(0, UINT64_MAX, TRACE_BLOCK_OF_CUPY);
}

static uint64_t number_of(void *keywords, const char *name)
{
    void *value = keywords ? PyDict_GetItemString(keywords, name) : NULL;
    uint64_t number = value ? WORD(PyLong_AsVoidPtr(value)) : 0;
    PyErr_Clear();
    return number;
}

static void *ignore(void *self, void *arguments, void *keywords)
{
    (void)self, (void)arguments, (void)keywords;
    return Py_BuildValue("");
}

static void *allocated(void *self, void *arguments, void *keywords)
{
    uint64_t address = number_of(keywords, "mem_ptr");
    if (address && cupy_is_followed) {
        blocks_add(address, number_of(keywords, "size"), 0, TRACE_BLOCK_OF_CUPY);
        if (!cupy_is_followed)
            blocks_remove(address);
    }
    return ignore(self, arguments, keywords);
}

static void *freed(void *self, void *arguments, void *keywords)
{
    blocks_remove(number_of(keywords, "mem_ptr"));
    return ignore(self, arguments, keywords);
}

// Runs on the main thread, between two steps of a script. The class is the last that its module
// defines.
static int add_hook(void *unused)
{
    (void)unused;
    static struct python_method methods[] = {
        {"alloc_preprocess", ignore, PYTHON_TAKES_KEYWORDS, NULL},
        {"alloc_postprocess", ignore, PYTHON_TAKES_KEYWORDS, NULL},
        {"malloc_preprocess", ignore, PYTHON_TAKES_KEYWORDS, NULL},
        {"malloc_postprocess", allocated, PYTHON_TAKES_KEYWORDS, NULL},
        {"free_preprocess", freed, PYTHON_TAKES_KEYWORDS, NULL},
        {"free_postprocess", ignore, PYTHON_TAKES_KEYWORDS, NULL},
        {0}};
    void *module = PyDict_GetItemString(PyImport_GetModuleDict(), "cupy.cuda.memory_hook");
    if (!module || !PyObject_HasAttrString(module, "MemoryHook") ||
        !atomic_exchange(&is_awaited, false))
        return 0;
    session_follow();
    void *hooks =
        settings.follows_frameworks ? PyObject_CallMethod(module, "get_memory_hooks", NULL) : NULL;
    void *hook = hooks ? PyModule_New("ldchecker") : NULL;
    cupy_is_followed = has_hook = hook && PyModule_AddFunctions(hook, methods) == 0 &&
                                  PyMapping_SetItemString(hooks, "ldchecker", hook) == 0;
    Py_DecRef(hook);
    Py_DecRef(hooks);
    PyErr_Clear();
    return 0;
}

// Python looks up PyInit_NAME for each compiled module that it imports, and CuPy has dozens more
// after the one with the hooks.
UNSANITIZED static bool knows(const char *name)
{
    return name[0] == 'P' && name[1] == 'y' && name[2] == 'I' && Py_AddPendingCall &&
           (is_awaited || strcmp(name, "PyInit_memory_hook") == 0);
}

static void *notice(const char *name, void *function)
{
    (void)function;
    if (strncmp(name, "PyInit_", strlen("PyInit_")) != 0)
        return NULL;
    is_awaited = true;
    Py_AddPendingCall(add_hook, NULL);
    return NULL;
}

static const struct lookup_route route = {knows, notice, false};
LOOKUP_ROUTE(route);
