// Finds a stream whose last packets never reached its file, as after a tear or a daemon's death.
#pragma once

#include "cli/salvage/stream.h"

typedef struct LdcTails LdcTails;

LdcTails *ldc_tails_new(void);
void ldc_tails_free(LdcTails *tails);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LdcTails, ldc_tails_free)

// `name` must outlive `tails`.
void ldc_tails_add(LdcTails *tails, const char *name, const LdcStream *stream);

// The file of the stream that ends first, if that is before the trace's last event and before
// `*since`, which is then lowered to its end. Else NULL.
const char *ldc_tails_find_early(const LdcTails *tails, uint64_t *since);
