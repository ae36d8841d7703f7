// A file of expectations, as docs/expect.md describes it.
#pragma once

#include "analyzer/views/expect/pattern.h"

enum { LDC_MAX_SCRIPT_BYTES = 1 << 20, LDC_MAX_EXPECTATIONS = 2000, LDC_MAX_SCRIPT_LINE = 16384 };

typedef enum { LDC_EXPECT_EVENT, LDC_EXPECT_COUNT, LDC_EXPECT_SYNC } LdcExpectationKind;

typedef struct {
    LdcExpectationKind kind;
    unsigned line;
    const char *text; // as written
    LdcCallText pattern;
    uint64_t groups;      // a bit for each that it names
    unsigned block;       // the line of its `any order`, or 0
    uint64_t least, most; // of a count
    bool is_overall;      // the count looks past the sync points
} LdcExpectation;

typedef struct {
    const char *name;
    LdcExpectation *lines;
    size_t count;
    bool is_strict; // a count that an incomplete trace leaves open is undecided
    LdcGroups groups;
    GStringChunk *texts;
} LdcScript;

// What a file holds, if ldc_script_parse() takes it; else NULL.
char *ldc_script_read(const char *path, GError **error);

// `name` is for messages.
LdcScript *ldc_script_parse(const char *text, const char *name, GError **error);
void ldc_script_free(LdcScript *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcScript, ldc_script_free)
