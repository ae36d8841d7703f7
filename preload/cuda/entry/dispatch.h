// Makes one of the program's calls, between the two steps of its handler.
#pragma once

#include "preload/cuda/call.h"

// Every function is called as if it had this many integer arguments and two floating-point ones.
// None has more, and the callee ignores the rest.
enum { MAX_WORDS = 16 };

// clang-format off
#define WORDS(W) W(0), W(1), W(2), W(3), W(4), W(5), W(6), W(7), \
    W(8), W(9), W(10), W(11), W(12), W(13), W(14), W(15)
// clang-format on
#define WORD_PARAMETER(index) uint64_t word##index
#define ANY_PARAMETERS WORDS(WORD_PARAMETER), double real0, double real1

typedef CUresult any_function(ANY_PARAMETERS);

enum handling {
    HANDLING_PLAIN,
    HANDLING_FREQUENT, // the thread is not isolated, for speed
    HANDLING_SILENT,   // no call of the trace's: only the handler runs, and it starts no session
};

// What one of the shim's wrappers stands for.
struct binding {
    any_function *real;
    enum trace_function function;
    const char *name;
    const struct handler *handler; // may be NULL
    enum handling handling;
    bool is_per_thread;
    bool is_for_runtime; // it was got from cuGetProcAddress
};

// Sets the binding's handler and handling, by its function and name.
void dispatch_prepare(struct binding *binding);

CUresult dispatch_call(const struct binding *binding, uint64_t words[MAX_WORDS], double real0,
                       double real1);

// Whether the program has made any call of the driver's.
bool dispatch_has_calls(void);
