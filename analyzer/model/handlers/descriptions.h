// Takes in the records that describe objects, devices and builds.
#pragma once

#include "analyzer/model/process.h"

enum { LDC_MAX_ARGUMENTS = 1024 };

void ldc_take_object(LdcProcess *process, const LdcRecord *record);
void ldc_take_queue(LdcProcess *process, const LdcRecord *record);
void ldc_take_memory(LdcProcess *process, const LdcRecord *record);
void ldc_take_kernel(LdcProcess *process, const LdcRecord *record);
void ldc_take_lent(LdcProcess *process, const LdcRecord *record);
void ldc_take_device(LdcProcess *process, const LdcRecord *record);
void ldc_take_build(LdcProcess *process, const LdcRecord *record);
void ldc_take_text(LdcProcess *process, const LdcRecord *record);
void ldc_take_build_failed(LdcProcess *process, const LdcRecord *record);
void ldc_take_build_dropped(LdcProcess *process, const LdcRecord *record);
