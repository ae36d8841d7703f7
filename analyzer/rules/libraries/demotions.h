// Demotes a library's finding to a note where it is rare and harmless, such as a call that the
// library only tries.
#pragma once

#include "analyzer/model/model.h"

typedef struct LdcReport LdcReport;
typedef struct LdcCause LdcCause;
typedef struct LdcDemotions LdcDemotions;

LdcDemotions *ldc_demotions_new(LdcModel *model, LdcReport *report);
void ldc_demotions_free(LdcDemotions *demotions);

// These two come after ldc_report_add(), for each occurrence. A library's finding is a note at
// first. It gets its rule's level at the end of a process that had more than a few of it.
void ldc_demote_if_rare(LdcDemotions *demotions, const LdcCause *cause);

// A failure also gets that level unless the process handles it; see recovery.c.
void ldc_demote_if_handled(LdcDemotions *demotions, const LdcCause *cause);
