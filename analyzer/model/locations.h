// Where in the host program a call was made. Equal places in different processes are one.
#pragma once

#include "analyzer/intake/records.h"
#include "analyzer/symbols/symbols.h"

typedef struct LdcLocations LdcLocations;
typedef struct LdcLocation LdcLocation; // a call site, and its callers where they were recorded

// One step of a backtrace.
typedef struct {
    LdcFrame frame;
    const char *module;
    uint64_t offset;
    bool is_own;         // has a source line, in the program's code and not in what is installed
    const char *library; // the library or package that it lies in; NULL in the program's own code
} LdcStackFrame;

// A new string with the function's demangled name, less its parameters; or NULL.
char *ldc_frame_name(const LdcStackFrame *frame);

// A new string: "file:line", or else "module+0x1a2b (function)".
char *ldc_frame_label(const LdcStackFrame *frame);

// Whether it is of a library that calls main() or a thread's function, so that the program's own
// frames have ended.
bool ldc_frame_starts_thread(const LdcStackFrame *frame);

LdcLocations *ldc_locations_new(LdcSymbols *symbols);
void ldc_locations_free(LdcLocations *locations);

// All results live as long as `locations`. The functions below take NULL for an unknown location.
const LdcLocation *ldc_locations_site(LdcLocations *locations, const LdcAddress *address);
const LdcLocation *ldc_locations_line(LdcLocations *locations, const LdcFrame *line); // of a script
const LdcLocation *ldc_location_called_from(const LdcLocation *inner, const LdcLocation *site);

// The location as a site of its own, which begins where the program called an interface's runtime.
const LdcLocation *ldc_location_as_stack(const LdcLocation *location);

// The function of the interface's runtime through which a call at this stack reached `function`.
// That itself where the frames do not tell.
const LdcFunction *ldc_location_called(const LdcLocation *location, const LdcFunction *function);

// The location without its callers.
const LdcLocation *ldc_location_site(const LdcLocation *location);

// Innermost first.
const LdcStackFrame *ldc_location_frames(const LdcLocation *location, size_t *count);

// The innermost frame that is not a runtime's.
const LdcStackFrame *ldc_location_caller(const LdcLocation *location);

// The frame to show a user: the innermost one of the program's own, else that caller.
const LdcStackFrame *ldc_location_shown(const LdcLocation *location);

// That frame, if it has a line; else NULL.
const LdcFrame *ldc_location_line(const LdcLocation *location);

// The library or package whose code made the call. NULL where that is the program's own code, or
// unknown. Equal names are one pointer.
const char *ldc_location_library(const LdcLocation *location);

bool ldc_location_is_in_script(const LdcLocation *location);

// The label of the frame that is shown, or "unknown location". Equal labels are one pointer.
const char *ldc_location_label(const LdcLocation *location);
