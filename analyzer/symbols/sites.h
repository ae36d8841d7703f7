// The table of resolved sites, shared by the resolver and the stored file.
#pragma once

#include "analyzer/symbols/symbols.h"

typedef struct {
    LdcAddress address;
    GArray *frames;      // of LdcFrame
    bool may_gain_lines; // it was stored with none, and a server is yet to be asked
} LdcSite;

struct LdcSymbols {
    GHashTable *sites;     // LdcAddress -> LdcSite
    GHashTable *modules;   // "build id:path" -> LdcModule
    GStringChunk *strings; // all the text of `sites`
    bool trust_unidentified;
};

// Takes `frames` and copies all text. A site that is already known stays as it is.
LdcSite *ldc_symbols_add(LdcSymbols *symbols, const LdcAddress *address, GArray *frames);
