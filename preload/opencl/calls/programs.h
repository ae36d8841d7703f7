// Programs.
#pragma once

#include "preload/core/builds.h"
#include "preload/opencl/calls/call.h"

// A new reference to the program's latest build, or NULL.
struct build *programs_build_of(cl_program handle);

// The driver is about to tell the program's callback that a build has ended.
void programs_note_built(cl_program handle);
