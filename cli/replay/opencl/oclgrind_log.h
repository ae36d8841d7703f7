// Reads the log of Oclgrind, which is prose: a heading, then lines that begin with a tab.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// One of the at most two accesses or barriers in a report.
typedef struct {
    bool has_item;
    uint64_t item[3];
    bool is_store, is_load; // neither for a call
    unsigned line;          // 0 where unknown
    char file[320];
} LdcOclgrindSide;

typedef struct {
    char heading[256];
    char detail[256];  // the first line after it
    char group[64];    // "(0,0,0)"
    char arrivals[64]; // "2 out of 4"
    LdcOclgrindSide sides[2];
} LdcOclgrindReport;

// Returns false at the end.
bool ldc_oclgrind_next(FILE *log, LdcOclgrindReport *report);
