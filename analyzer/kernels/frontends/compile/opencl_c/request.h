// The program to compile, with its files placed in a file system of their own.
#pragma once

#include "analyzer/kernels/json.h"

typedef struct {
    char *path; // absolute, as Clang sees it
    char *text;
} LdcFile;

typedef struct {
    GPtrArray *files; // LdcFile: the source, then the headers
    char *directory;
    char *embedded_directory; // holds the headers given to clCompileProgram
    GPtrArray *options;       // those that are safe and can change the meaning of the source
    unsigned standard;        // of -cl-std, as in 120; 0 where there is none
} LdcRequestUnit;

typedef struct {
    const char *clang;
    GPtrArray *units;
    unsigned version; // the device's, as in 300
    GStrv extensions; // NULL where the device did not tell
    unsigned address_bits;
    bool images;
    bool may_default_to_newest; // without -cl-std, the driver may take its newest OpenCL C
} LdcRequest;

LdcRequest *ldc_request_new(json_object *description, const char *clang, GError **error);
void ldc_request_free(LdcRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcRequest, ldc_request_free)

// Returns a file's number, counted over all units, or -1.
int ldc_request_find_file(const LdcRequest *request, const char *path);

// Splits build options as drivers do, and fills in the unit's `options` and `standard`.
bool ldc_request_unit_read_options(LdcRequestUnit *unit, const char *options, GError **error);
