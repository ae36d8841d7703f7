// Turns the records of arguments and launches into bindings and commands.
#pragma once

#include "analyzer/model/process.h"

// A new binding from an `argument` record, with no location yet.
LdcBinding *ldc_binding_read(const LdcProcess *process, const LdcRecord *record);

void ldc_take_argument(const LdcCall *call);
void ldc_take_launch(const LdcCall *call);

// A call that the model does not follow may have set any of the kernel's arguments.
void ldc_kernel_forget_arguments(LdcKernel *kernel);

// Has the call's interface look up the kernel's code, the first time.
void ldc_kernel_analyze(LdcKernel *kernel, const LdcCall *call);
