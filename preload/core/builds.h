// A build: all that the compiler was given for one program. It does not change once described,
// and lives as long as its program or any kernel made from it.
#pragma once

#include "preload/core/recorder.h"

struct text {
    uint32_t unit; // a linked program has one for each of its parts
    enum trace_text_kind role;
    char *name, *contents;
    size_t size; // zeros follow, to the end of a word
    struct text *next;
};

struct build {
    atomic_uint references;
    uint64_t number;
    const void *site;
    void *device;
    enum trace_origin_kind origin;
    uint32_t units;
    struct text *texts;
    unsigned restatement; // the last one that it was part of
    atomic_bool failed;
};

// Those that make, change or describe a build take NULL for it, as after a lack of memory.
struct build *build_new(const void *site, enum trace_origin_kind origin);
struct build *build_ref(struct build *build);
void build_unref(struct build *build);

// Adds copies of the strings to the build's last unit.
void build_add_text(struct build *build, enum trace_text_kind role, const char *name,
                    const char *contents);

// Adds a copy of a binary or of SPIR-V, as a unit.
void build_add_binary(struct build *build, const void *bytes, size_t size);

// Adds the units of a compiled program, and takes its device where the build has none.
void build_add_units(struct build *build, const struct build *part);

bool build_has_same_texts(const struct build *build, const struct build *other);

// The texts of a build from source as new bytes, or NULL.
void *build_pack(const struct build *build, size_t *size);

// A new build with those texts, which has no site. NULL where the bytes are not of that form.
struct build *build_unpack(const void *packed, size_t size);

void build_describe(struct build *build);

// Describes the build, once in each restatement.
void build_restate(struct build *build);

// Writes the log, and that the build failed, once.
void build_describe_failure(struct build *build, const char *log);
