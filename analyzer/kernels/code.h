// The fields of an analyzed program and of its kernels, which kernels.h keeps opaque.
#pragma once

#include "analyzer/kernels/faults.h"

typedef struct LdcKernelSlice LdcKernelSlice;
typedef struct LdcQuestions LdcQuestions;
typedef struct LdcSimulationCache LdcSimulationCache;

typedef struct {
    const char *path; // NULL for a unit's own source
    const char *text;
    GHashTable *lines;   // those asked for so far, trimmed, by number
    GHashTable *origins; // likewise, of LdcSourceLine
} LdcSourceFile;

struct LdcCode {
    unsigned references;
    GHashTable *kernels;           // by name
    GArray *files;                 // LdcSourceFile: each unit's source, followed by its headers
    GPtrArray *allocated;          // everything else that lives as long as the program
    GPtrArray *hints, *candidates; // paths, as in source_files.h; NULL until they are needed
};

struct LdcKernelCode {
    LdcCode *code;
    LdcParameter *parameters;
    size_t parameter_count;
    const char *unanalyzed;
    const char **variables;        // may be NULL
    uint64_t block[3], cluster[3]; // 0 unless its blocks are fixed, and its grid counts clusters
    bool is_tiled;                 // see ldc_kernel_code_is_tiled()
    LdcKernelSlice *slice;         // NULL where unanalyzed
    LdcQuestions *questions;       // made at the first launch
    void (*free_questions)(LdcQuestions *questions);
    LdcBody *body;                   // NULL where unanalyzed, or too large to simulate
    LdcSimulationCache *simulations; // made at the first launch
    void (*free_simulations)(LdcSimulationCache *simulations);
    int32_t *float_uses; // for each parameter, what ldc_kernel_code_find_float_use() has found
};

// A program with no kernels and no files yet.
LdcCode *ldc_code_new_empty(void);
LdcKernelCode *ldc_code_add_kernel(LdcCode *code, const char *name);
void ldc_code_add_file(LdcCode *code, const char *path, const char *text);

void *ldc_code_allocate(LdcCode *code, size_t count, size_t size);
const char *ldc_code_keep_string(LdcCode *code, const char *text);

// Fills in a witness's file, line and text.
void ldc_code_locate(LdcCode *code, unsigned file, unsigned line, LdcWitness *witness);
