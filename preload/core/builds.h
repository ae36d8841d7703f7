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
    unsigned restatement; // the value of `recorder.restatements` when it was last restated
    atomic_bool failed;
};

// Returns NULL where memory has run out. The functions that change, describe or count references to
// a build accept that NULL, and do nothing.
struct build *build_new(const void *site, enum trace_origin_kind origin);
struct build *build_ref(struct build *build);
void build_unref(struct build *build);

// Adds copies of the strings to the build's last unit.
void build_add_text(struct build *build, enum trace_text_kind role, const char *name,
                    const char *contents);

// Adds a copy of a binary or of SPIR-V, as a unit.
void build_add_binary(struct build *build, const void *bytes, size_t size);

// For linking: adds the units of a compiled program. A build with no device takes the part's.
void build_add_units(struct build *build, const struct build *part);

// Whether its texts are source or SPIR-V, from which other builds can be made.
static inline bool build_has_code(const struct build *build)
{
    return build->origin == TRACE_origin_source || build->origin == TRACE_origin_il;
}

bool build_has_same_texts(const struct build *build, const struct build *other);

// Serializes the texts of a build that has code. The caller frees the result, which may be NULL.
void *build_pack(const struct build *build, size_t *size);

// The reverse of build_pack(). The new build has no site. Returns NULL for malformed bytes.
struct build *build_unpack(const void *packed, size_t size);

// Writes the `build` event, and the events that hold its texts.
void build_describe(struct build *build);

// Describes the build again for a new reader, but only once however many objects share it.
void build_restate(struct build *build);

// Writes the compiler's log and the `build_failed` event. Later calls do nothing.
void build_describe_failure(struct build *build, const char *log);
