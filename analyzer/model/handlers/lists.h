// Command lists, such as CUDA's graphs and OpenCL's command buffers. A list is described once, and
// each run enqueues its commands.
#pragma once

#include "analyzer/model/process.h"

void ldc_take_node(LdcProcess *process, const LdcRecord *record);

// Takes the record as the work of the node that its thread has just described, if it is that.
bool ldc_take_node_work(LdcProcess *process, const LdcRecord *record);

// The handler of a `command` record, which may run a list.
void ldc_take_command_or_list(const LdcCall *call);
