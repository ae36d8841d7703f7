// What the front ends share in the analyzer's process: the way to the helper, and their caches.
#pragma once

#include "analyzer/kernels/frontends/languages.h"
#include "analyzer/kernels/json.h"
#include "analyzer/kernels/kernels.h"

// How a front end makes and frees what it remembers between questions.
typedef struct {
    void *(*make)(void);
    void (*free)(void *cache);
} LdcCacheKind;

// The cache of that kind. It is made at its first use, and freed with the compiler.
void *ldc_compiler_cache(LdcCompiler *compiler, const LdcCacheKind *kind);

// The small portable folder has none.
bool ldc_compiler_has_helper(const LdcCompiler *compiler, GError **error);

// Runs the helper on a request in one of languages.h, and returns its reply. `tool` is the path of
// a program that the language's front end runs, or NULL.
json_object *ldc_compiler_ask(LdcCompiler *compiler, char *language, char *tool,
                              const char *request, size_t length, GError **error);
