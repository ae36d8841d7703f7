// The program's events.
#pragma once

#include "preload/opencl/calls/commands.h"

void events_add(const struct call *call, cl_event handle, const struct command *command);

// The program is about to learn that the event's command has ended with `status`.
void events_note_completion(cl_event handle, cl_int status);

// Keeps what is known of an event for a callback, which may come after the last release. Returns
// the event of the program's own command.
cl_event events_hold(cl_event handle);
void events_unhold(cl_event handle);

// A command is about to be enqueued with this wait list.
void events_note_waits(struct trace_list waits);
// Whether some command waits for a user event that is not set yet, and may still be set to an
// error.
bool events_may_cancel(void);
// Whether a user event was ever set to an error, which also cancels commands that wait for it
// later.
bool events_have_cancelled(void);
