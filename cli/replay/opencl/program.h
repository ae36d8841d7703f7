// The program of a launch, copied to a scratch folder in a form that is safe to give a compiler.
#pragma once

#include <glib.h>
#include <json-c/json.h>
#include <stdbool.h>

typedef struct {
    char *name;        // as the compiler's messages have it
    char *text;        // as the user has it
    char *copy, *safe; // the name and text in the scratch folder
    const char *body;  // `safe` from the first line of the text on
    char *options;     // of a unit, as they were captured; NULL for a header
    bool is_header;
} LdcStagedFile;

typedef struct {
    GBytes *spirv;
    const char *constants; // belongs to the description
} LdcStagedModule;

typedef struct {
    const char *scratch;
    json_object *description; // like a manifest's `program`, for the copies
    GPtrArray *files;         // of LdcStagedFile; none for a binary or SPIR-V
    GArray *modules;          // of LdcStagedModule
    GPtrArray *dropped;       // build options that were left out
} LdcStagedProgram;

// `program` is as in a manifest, or NULL; its files are in `folder`. `replacement`, if not NULL, is
// a file of the user's that takes the place of the source.
bool ldc_program_stage(LdcStagedProgram *staged, json_object *program, const char *folder,
                       const char *replacement, const char *scratch, GError **error);

void ldc_staged_program_clear(LdcStagedProgram *staged);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LdcStagedProgram, ldc_staged_program_clear)
