// Words each call as strace would.
#pragma once

#include "analyzer/model/process.h"

// "clFinish(queue #0)". The call's record must still be there.
void ldc_append_call(GString *out, const LdcCall *call);

// "queue #0", "buffer #2", "kernel 'scale'", "context 0x5581c0".
void ldc_append_object(GString *out, const LdcObject *object);
