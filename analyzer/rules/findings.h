// One finding, and the ways in which a rule words it.
#pragma once

#include "analyzer/model/process.h"
#include "analyzer/rules/rules.h"

// Another place in the host program that bears on a finding.
typedef struct {
    const LdcLocation *location;
    char *text;
} LdcRemark;

// What one work-item does, and where in the kernel's source. The strings are interned.
typedef struct {
    const char *action, *file, *text;
    unsigned line, recorded_line;
} LdcItemAccess;

struct LdcFinding {
    const LdcRule *rule;
    LdcSeverity severity;
    char *message;
    uint64_t count;
    uint64_t serial; // counts the report's findings, withdrawn ones too
    const LdcLocation *location;
    LdcScope scope; // of its first occurrence; all are in one test

    const char *kernel;        // or NULL
    const char *operator_name; // that has launched it; or NULL
    char *first;               // the first such launch, "1@scale"; or NULL
    char *kernel_file;         // NULL for a program's own source that has no name
    unsigned kernel_line;      // 0 where unknown
    char *recorded_file;       // the same line in the recorded texts: a header's path, or NULL
    unsigned recorded_line;
    char *kernel_text;

    // What the first occurrence is about, for a view that points at it. Each is 0 where unknown.
    uint64_t command, earlier; // the serials of those of its cause
    uint64_t buffer_plus_one;
    LdcItemAccess items[2]; // of a race inside a kernel

    GArray *remarks; // of LdcRemark
    char *log;       // lines of a compiler's; or NULL
    char *fix;       // or NULL

    const LdcProcess *process; // where it was first seen, and when
    int64_t time;
    int64_t call_time;  // of the call that it stands at; 0 where that is not known
    bool is_told;       // by a live view
    GHashTable *others; // the set of further processes that have it; or NULL
};

LdcFinding *ldc_finding_new(const LdcRule *rule, const LdcProcess *process,
                            const LdcLocation *location);
void ldc_finding_free(void *data);

// Counts one more occurrence.
void ldc_finding_repeat(LdcFinding *finding, const LdcProcess *process);

void ldc_finding_say(LdcFinding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void ldc_finding_fix(LdcFinding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);
void ldc_finding_remark(LdcFinding *finding, const LdcLocation *location, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// "buffer #0 (4 KiB) was created here".
void ldc_finding_remark_creation(LdcFinding *finding, const LdcMemory *memory);

// Where an object was released for the last time, and where it was created.
void ldc_finding_remark_life(LdcFinding *finding, const LdcObject *object);

void ldc_finding_set_witness(LdcFinding *finding, const LdcWitness *witness);
