// The C file that runs a capture without ldchecker.
#pragma once

#include "analyzer/views/extract/folder.h"

// `own` is the interface's part of the program.
void ldc_reproducer_write(LdcDraft *draft, json_object *manifest, const char *own);
