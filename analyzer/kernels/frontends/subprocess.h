// Runs a program whose input and output are files in memory, so that nothing is left on disk.
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

// Returns a descriptor that children inherit, or -1.
int ldc_memory_file_new(const char *bytes, size_t size, GError **error);

typedef struct {
    int input;             // a descriptor, or -1 for none
    size_t output_limit;   // more output than this is an error
    bool keep_descriptors; // whether the program may open our memory files through /proc/self/fd
} LdcSubprocessOptions;

typedef struct {
    int status; // as waitpid gives it
    GBytes *output;
    GBytes *messages; // the start of standard error
} LdcSubprocessResult;

// Runs `arguments` in an empty environment and waits for it.
bool ldc_subprocess_run(char *const *arguments, const LdcSubprocessOptions *options,
                        LdcSubprocessResult *result, GError **error);
void ldc_subprocess_result_clear(LdcSubprocessResult *result);

// Returns NULL after a clean exit, else what happened, as in "ran out of time".
const char *ldc_subprocess_failure(const LdcSubprocessResult *result);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcSubprocessResult, ldc_subprocess_result_clear)
