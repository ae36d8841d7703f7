// The lines of Python that a thread is running, whatever binding they have called.
#pragma once

#include "preload/core/sites.h"

// Returns a new site that stands for the line, or NULL. The strings must last.
const void *python_frames_new_line(const char *file, const char *function, int number);

// Describes again each line that has served as a site.
void python_frames_restate(void);

// These two are the members `code` and `list_lines` of struct interpreter, in core/sites.h.
const void *python_frames_code(void);
size_t python_frames_list(const void *lines[MAX_SCRIPT_LINES], bool wants_innermost, bool *has_own);
