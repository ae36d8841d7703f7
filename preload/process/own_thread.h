// Threads of the shim's own.
#pragma once

#define OWN_THREAD_NAME "ldchecker-shim"

// Starts a detached one, which takes none of the program's signals. Nothing happens if it cannot.
void own_thread_start(void *(*run)(void *unused));
