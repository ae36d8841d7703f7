// Launches that a framework's operator has made. Their kernels have no code to analyze, and take
// their pointers in structs. So the operator's tensors stand as their arguments.
#pragma once

#include "analyzer/model/process.h"

// The call's launch with those arguments and their accesses, but nothing of its kernel. NULL where
// the trace does not hold its operator.
LdcCommand *ldc_operator_new_launch(const LdcCall *call);

// For such a launch that has its place in the order: notes the pinned memory that it may write.
void ldc_operator_note_downloads(const LdcCommand *command, const LdcRecord *record);
