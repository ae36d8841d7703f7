// The part of Python's stable interface that the shim calls, with each object as a plain pointer.
// All are NULL in a process without Python.
#pragma once

struct python_method {
    const char *name;
    void *(*function)(void *self, void *arguments, void *keywords);
    int flags;
    const char *documentation;
};

enum { PYTHON_TAKES_KEYWORDS = 3 };

#define PYTHONS __attribute__((weak, visibility("default")))
int Py_AddPendingCall(int (*function)(void *), void *data) PYTHONS;
void *Py_BuildValue(const char *format, ...) PYTHONS;
void Py_DecRef(void *object) PYTHONS;
int Py_IsInitialized(void) PYTHONS;
void *PyDict_GetItemString(void *dictionary, const char *key) PYTHONS;
void PyErr_Clear(void) PYTHONS;
void *PyGILState_GetThisThreadState(void) PYTHONS;
void *PyImport_GetModuleDict(void) PYTHONS;
void *PyLong_AsVoidPtr(void *number) PYTHONS;
int PyMapping_SetItemString(void *mapping, const char *key, void *value) PYTHONS;
int PyModule_AddFunctions(void *module, struct python_method *methods) PYTHONS;
void *PyModule_New(const char *name) PYTHONS;
void *PyObject_CallMethod(void *object, const char *name, const char *format, ...) PYTHONS;
int PyObject_HasAttrString(void *object, const char *name) PYTHONS;
