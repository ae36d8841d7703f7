// A starting file, which holds only what another run of the same program repeats.
#pragma once

#include "analyzer/views/expect/events.h"
#include "analyzer/views/view.h"

typedef struct LdcDraft LdcDraft;

LdcDraft *ldc_draft_new(void);
void ldc_draft_free(LdcDraft *draft);

// The events of each thread come in their order.
void ldc_draft_add(LdcDraft *draft, const LdcTracedCall *event);

void ldc_draft_print(const LdcDraft *draft, LdcOutput *output, const LdcTotals *totals);
