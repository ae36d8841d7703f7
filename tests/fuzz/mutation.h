// Seeded random input.
#pragma once

#include <glib.h>

// `usual`, or the number in LDCHECKER_MUTATIONS for a longer run.
guint32 mutation_rounds(guint32 usual);

size_t mutation_below(GRand *random, size_t bound);

// `text` with a few bytes changed, dropped or repeated.
char *mutation_of(GRand *random, const char *text);
