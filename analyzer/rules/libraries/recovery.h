// Follows what a process does after failed calls, to tell whether it has handled them.
#pragma once

#include "analyzer/model/process.h"

// Of one process.
typedef struct LdcRecovery LdcRecovery;

LdcRecovery *ldc_recovery_new(void);
void ldc_recovery_free(LdcRecovery *recovery);

// Follows a failed call, which is that of `command` unless that is NULL. A call without a record
// stands for a failed build. `owner` is what ldc_recovery_list_unhandled() will give for it.
void ldc_recovery_add(LdcRecovery *recovery, const LdcCall *call, const LdcCommand *command,
                      void *owner);

// What the process does next. A command is one that the driver took.
void ldc_recovery_take_call(LdcRecovery *recovery, const LdcCall *call);
void ldc_recovery_take_command(LdcRecovery *recovery, const LdcCommand *command);
void ldc_recovery_take_release(LdcRecovery *recovery, const LdcObject *object);

// A new array with the owner of each failure that has not been handled.
GPtrArray *ldc_recovery_list_unhandled(const LdcRecovery *recovery);
