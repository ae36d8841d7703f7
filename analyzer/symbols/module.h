// One executable or library of the traced program, with its debug file if it has one.
#pragma once

#include <glib.h>
#include <stdint.h>

#define LDC_DEBUG_DIRECTORY "/usr/lib/debug"

typedef struct LdcModule LdcModule;

// Never NULL: a module of which no file with this build id is found describes nothing.
LdcModule *ldc_module_open(const char *path, const char *build_id, const char *debug_directory);
void ldc_module_free(LdcModule *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcModule, ldc_module_free)

// Fills the empty `frames` with LdcFrames, innermost first. Their text lives as long as `module`.
void ldc_module_describe(LdcModule *module, uint64_t address, GArray *frames);
