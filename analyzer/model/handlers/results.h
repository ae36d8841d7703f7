// Takes in the records that come after a call or command, and add to it: times, samples and the
// like.
#pragma once

#include "analyzer/model/process.h"

// The command that such a record names, or NULL where it is retired or unknown.
LdcCommand *ldc_find_sampled_command(LdcProcess *process, const LdcRecord *record);

void ldc_take_timed(LdcProcess *process, const LdcRecord *record);
void ldc_take_executed(LdcProcess *process, const LdcRecord *record);
void ldc_take_settled(LdcProcess *process, const LdcRecord *record);
void ldc_take_sample(LdcProcess *process, const LdcRecord *record);
void ldc_take_digest(LdcProcess *process, const LdcRecord *record);
void ldc_take_watched(LdcProcess *process, const LdcRecord *record);
void ldc_take_guard(LdcProcess *process, const LdcRecord *record);
