// The program's events.
#pragma once

#include "preload/opencl/calls/commands.h"

// Enters the event that the driver has given the program for this command.
void events_add(const struct call *call, cl_event handle, const struct command *command);

// The program is about to learn that the event's command has ended with `status`.
void events_note_completion(cl_event handle, cl_int status);

// Keeps the event in the registry for a callback, which may come after the program's last release.
// Returns the driver's event for the program's command, which differs from `handle` for a sampled
// launch.
cl_event events_hold(cl_event handle);
void events_unhold(cl_event handle);

// A command is about to be enqueued with this wait list.
void events_note_waits(struct trace_list waits);
// Whether some command waits for a user event that is not set yet. The program may set that to an
// error, which cancels the command, or never set it.
bool events_may_cancel(void);
// Whether a user event was ever set to an error, which also cancels commands that wait for it
// later.
bool events_have_cancelled(void);
