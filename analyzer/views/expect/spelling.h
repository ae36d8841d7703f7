// Finds misspelled values in the lines that a misspelling would let pass.
#pragma once

#include "analyzer/views/expect/script.h"

// Fails at the first `never` or `at most` with a name that no event can have.
bool ldc_script_check_spelling(const LdcScript *script, GError **error);

// Whether two names differ, but so little that one may be meant for the other.
bool ldc_is_typo(const char *one, const char *other);

// The number of letters that remain of two names without their common start and end.
size_t ldc_measure_difference(const char *one, const char *other);
