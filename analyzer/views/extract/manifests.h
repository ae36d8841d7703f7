// All that a capture's folder holds beside the bytes of its memory.
#pragma once

#include "analyzer/model/commands.h"
#include "analyzer/views/extract/folder.h"
#include "analyzer/views/extract/raw_pointers.h"

// For each argument, what its files are called without their endings.
GStrv ldc_capture_file_stems(const LdcLaunch *launch);

char *ldc_capture_file_name(const char *stem, LdcMoment moment);

// Writes the rest of the draft, and removes the files of memory that are not whole. Adds a sentence
// to `missing` for each thing that the capture lacks. `strays` may be NULL.
void ldc_capture_complete(LdcDraft *draft, const LdcCommand *command, char *const *stems,
                          const LdcStray *strays, GPtrArray *missing);
