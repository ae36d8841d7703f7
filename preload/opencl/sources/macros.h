// Expands macros, as far as it takes to learn which file an #include names.
//
// No conditional is evaluated, as the driver's own macros are not known. So a name keeps all the
// definitions that it is given, and a text is expanded with each of them, and with none.
#pragma once

#include <stddef.h>

struct macros {
    struct macro *list; // zero is an empty set
    size_t count, capacity;
};

// `definition` is what follows "#define", on one line and without comments. It is copied.
void macros_define(struct macros *macros, const char *definition);
void macros_clear(struct macros *macros);

// Calls `visit` with what `text` may expand to. The work is bounded, so some may be left out.
void macros_expand(const struct macros *macros, const char *text,
                   void (*visit)(const char *expansion, void *data), void *data);

// The length of the identifier or number that `text` starts with.
size_t macros_word_length(const char *text);
