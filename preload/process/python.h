// Call sites in a Python script, for the calls that PyOpenCL makes on its behalf.
#pragma once

#include <stdbool.h>

// Whether this file is PyOpenCL's extension module. Only its calls may ask for a line.
bool python_adopt_module(const char *path);

// Stands for the line that this thread's script is at, and serves as a call's `site`. The trace is
// told once what it is. NULL where it is unknown.
const void *python_current_line(void);

void python_restate(void);
