// Reads the log of compute-sanitizer, which is prose: a heading, then indented lines.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    LDC_SANITIZER_OTHER, // which `heading` tells of
    LDC_SANITIZER_OVERRUN,
    LDC_SANITIZER_RACE,
    LDC_SANITIZER_DIVERGENCE,
    LDC_SANITIZER_SUMMARY,
    LDC_SANITIZER_LIMIT, // further reports were left out
} LdcSanitizerKind;

typedef struct {
    bool writes;
    unsigned line;   // 0 where the module has none
    uint64_t offset; // in the machine code
    char file[256];
} LdcSanitizerPlace;

typedef struct {
    LdcSanitizerKind kind;
    char heading[256], detail[256]; // the latter says what is wrong with an address
    char space[16];                 // of an overrun: "global", "shared" or "local"
    uint64_t address, thread[3], block[3];
    uint64_t count; // a race's hazards; else 1
    // The second is a race's other access, or the outermost caller of the first.
    LdcSanitizerPlace places[2];
} LdcSanitizerReport;

// Of LdcSanitizerReport. A race has one for each pair of accesses.
GArray *ldc_sanitizer_parse(FILE *log);
