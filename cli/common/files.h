// File system chores that GLib lacks.
#pragma once

#include <glib.h>

// Both follow no symbolic link.
void ldc_remove_tree(const char *path);
void ldc_remove_contents(const char *directory);

// Gives `target` the second name `directory`/its base name, and returns that.
char *ldc_link_into(const char *directory, const char *target, GError **error);

// LTTng holds files open for each processor of each process: more than the usual soft limit.
void ldc_allow_many_open_files(void);
