// Tells the calls that a library makes of its own accord from those that it only passes on for the
// program, as a binding does.
#pragma once

#include "analyzer/model/model.h"

// More objects than this, or more failures, at one place of one process are no longer a few.
enum { LDC_FEW = 8 };

typedef struct LdcLibraries LdcLibraries;

// Learns from the model's calls.
LdcLibraries *ldc_libraries_new(LdcModel *model);
void ldc_libraries_free(LdcLibraries *libraries);

// Whether a call at this location is a library's own. Later calls may yet show that it is not.
bool ldc_libraries_own_call(const LdcLibraries *libraries, const LdcLocation *location);

// Whether all the references that are left of a live object are those of libraries.
bool ldc_libraries_own_object(const LdcLibraries *libraries, const LdcObject *object);
