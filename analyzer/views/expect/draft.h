// A starting file, which holds only what another run of the same program repeats.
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
