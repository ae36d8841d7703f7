// Lines of patterns that name the findings which a user does not want to hear of.
#pragma once

#include "analyzer/rules/findings.h"
#include "analyzer/views/view.h"

enum { LDC_MAX_SUPPRESSION_BYTES = 1 << 20 };

// What the patterns are matched against. A member is NULL where the finding has none.
typedef struct {
    const char *rule, *kernel;
    const char *file, *kernel_file; // of the finding's host line, and of its kernel's line
    const char *function;           // of the host line
    const LdcStackFrame *frames;
    size_t frame_count;
    const LdcFrame *package_line; // the line in a package or a library that made the call
    const char *header;           // that holds the kernel's line, whatever `#line` calls it
} LdcSubject;

LdcSubject ldc_subject_of(const LdcFinding *finding);

// A line that matches the subject, in printable text. It has no folder of one machine, and no
// version. This is in gen_suppressions.c.
char *ldc_subject_to_suppression(const LdcSubject *subject);

typedef struct LdcSuppressions LdcSuppressions;

// Returns the file's text, if all of it can be parsed. The file may be a pipe.
char *ldc_suppressions_read(const char *path, GError **error);

// An error begins with `name` and the line's number.
LdcSuppressions *ldc_suppressions_parse(const char *text, const char *name, GError **error);

// Those of a view's text and of its file together. NULL with an error.
LdcSuppressions *ldc_suppressions_load(const LdcViewOptions *options, GError **error);
void ldc_suppressions_free(LdcSuppressions *suppressions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcSuppressions, ldc_suppressions_free)

bool ldc_suppressions_match(const LdcSuppressions *suppressions, const LdcSubject *subject);
