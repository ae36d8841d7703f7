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
void *PyCFunction_NewEx(struct python_method *method, void *self, void *module) PYTHONS;
void PyErr_Clear(void) PYTHONS;
int PyGILState_Check(void) PYTHONS;
void *PyGILState_GetThisThreadState(void) PYTHONS;
void *PyImport_ImportModule(const char *name) PYTHONS;
void *PyObject_CallMethod(void *object, const char *name, const char *format, ...) PYTHONS;
