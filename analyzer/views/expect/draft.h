// Drafts a file of expectations from a trace. It holds only what another run of the program would
// repeat.
#pragma once

#include "analyzer/views/expect/events.h"
#include "analyzer/views/view.h"

typedef struct LdcScriptDraft LdcScriptDraft;

LdcScriptDraft *ldc_script_draft_new(void);
void ldc_script_draft_free(LdcScriptDraft *draft);

// The events of each thread come in their order.
void ldc_script_draft_add(LdcScriptDraft *draft, const LdcTracedCall *event);

void ldc_script_draft_print(const LdcScriptDraft *draft, LdcOutput *output,
                            const LdcTotals *totals);
