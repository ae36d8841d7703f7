// What each process that left no end marker was doing when its trace stopped.
#pragma once

#include "analyzer/views/view.h"

typedef struct LdcPostMortem LdcPostMortem;

LdcPostMortem *ldc_post_mortem_new(LdcModel *model);
// Whether a process stopped with a command unfinished, or in a call that had not returned.
bool ldc_post_mortem_has_open_work(const LdcPostMortem *post_mortem);

void ldc_post_mortem_free(LdcPostMortem *post_mortem);

// Adds sentences: each thread's last call, and the commands that were never seen to finish.
void ldc_post_mortem_describe(const LdcPostMortem *post_mortem, bool is_running, GPtrArray *lines);

// The same, as an array with an object for each process.
json_object *ldc_post_mortem_to_json(const LdcPostMortem *post_mortem);
