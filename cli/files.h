// File system chores that GLib lacks.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Sets `error` to the formatted text followed by the meaning of errno. Returns false.
bool ldc_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Sets `error` to the formatted text. Returns false.
bool ldc_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Both follow no symbolic link.
void ldc_remove_tree(const char *path);
void ldc_remove_contents(const char *directory);

// Gives `target` the second name `directory`/its base name, and returns that.
char *ldc_link_into(const char *directory, const char *target, GError **error);

// LTTng holds files open for each processor of each process: more than the usual soft limit.
void ldc_allow_many_open_files(void);

// The last line of `text` that is not empty, or NULL.
char *ldc_last_line(const char *text);
