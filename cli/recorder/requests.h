// How `ldchecker snapshot` reaches the recorder: by a socket that the trace folder links to.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Returns the listening socket, or -1. A client gets one answer for connecting.
int ldc_requests_open(const char *directory, const char *home, GError **error);
void ldc_requests_close(int listener, const char *directory);

// `failure` is NULL for success. Closes `client`.
void ldc_requests_answer(int client, const GError *failure);

// The client's side.
bool ldc_requests_are_taken(const char *directory);
// The folder into which the process with this id, or a child of its, is recorded; or NULL.
char *ldc_requests_find_folder(const char *process);
bool ldc_request_snapshot(const char *directory, GError **error);
