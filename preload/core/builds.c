// Keeps and writes the texts of builds.
#include "preload/core/builds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic uint64_t numbers;

struct build *build_new(const void *site, enum trace_origin_kind origin)
{
    struct build *build = malloc(sizeof *build);
    if (build)
        *build =
            (struct build){.references = 1, .number = ++numbers, .site = site, .origin = origin};
    return build;
}

struct build *build_ref(struct build *build)
{
    if (build)
        build->references++;
    return build;
}

static void free_text(struct text *text)
{
    free(text->name);
    free(text->contents);
    free(text);
}

void build_unref(struct build *build)
{
    if (!build || --build->references)
        return;
    EMIT(build_dropped, .build = build->number);
    for (struct text *text = build->texts, *next; text; text = next) {
        next = text->next;
        free_text(text);
    }
    free(build);
}

static void add_text(struct build *build, const struct text *model)
{
    struct text *text = malloc(sizeof *text);
    if (text) {
        *text = (struct text){model->unit,         model->role,
                              strdup(model->name), calloc(model->size / 8 + 1, 8),
                              model->size,         build->texts};
        if (text->name && text->contents) {
            memcpy(text->contents, model->contents, model->size);
            build->texts = text;
            return;
        }
        free_text(text);
    }
    build->origin = TRACE_origin_unknown;
}

void build_add_text(struct build *build, enum trace_text_kind role, const char *name,
                    const char *contents)
{
    if (!build)
        return;
    build->units += role == TRACE_text_source;
    add_text(build, &(struct text){build->units - 1, role, (char *)name, (char *)contents,
                                   strlen(contents), NULL});
}

void build_add_binary(struct build *build, const void *bytes, size_t size)
{
    if (build)
        add_text(build,
                 &(struct text){build->units++, TRACE_text_binary, "", (char *)bytes, size, NULL});
}

void build_add_units(struct build *build, const struct build *part)
{
    if (!build)
        return;
    if (part && !build->units && build->origin == TRACE_origin_source)
        build->origin = part->origin;
    if (!part || part->origin != build->origin) {
        build->origin = TRACE_origin_unknown;
        return;
    }
    if (!build_has_code(part))
        return;
    for (const struct text *text = part->texts; text; text = text->next) {
        struct text renumbered = *text;
        renumbered.unit += build->units;
        add_text(build, &renumbered);
    }
    build->units += part->units;
    if (!build->device)
        build->device = part->device;
}

bool build_has_same_texts(const struct build *build, const struct build *other)
{
    const struct text *a = build->texts, *b = other->texts;
    while (a && b && a->unit == b->unit && a->role == b->role && strcmp(a->name, b->name) == 0 &&
           a->size == b->size && memcmp(a->contents, b->contents, a->size) == 0) {
        a = a->next;
        b = b->next;
    }
    return !a && !b;
}

// Each text is packed as this, then its name and its contents, each with a NUL. In place of a name,
// SPIR-V has its size.
struct packed_text {
    uint32_t unit, role;
};

void *build_pack(const struct build *build, size_t *size)
{
    char *packed = NULL;
    FILE *stream = open_memstream(&packed, size);
    if (!stream)
        return NULL;
    for (const struct text *text = build->texts; text; text = text->next) {
        fwrite(&(struct packed_text){text->unit, text->role}, sizeof(struct packed_text), 1,
               stream);
        if (text->role == TRACE_text_binary)
            fprintf(stream, "%zu%c", text->size, 0);
        else
            fprintf(stream, "%s%c", text->name, 0);
        fwrite(text->contents, text->size + 1, 1, stream);
    }
    bool is_whole = !ferror(stream);
    if (fclose(stream) == 0 && is_whole && *size)
        return packed;
    free(packed);
    return NULL;
}

// Returns the end of the text, or NULL.
static const char *unpack_text(struct build *build, const char *at, const char *end)
{
    struct packed_text head;
    if ((size_t)(end - at) <= sizeof head || end[-1])
        return NULL;
    memcpy(&head, at, sizeof head);
    const char *name = at + sizeof head, *contents = name + strlen(name) + 1;
    bool is_il = head.role == TRACE_text_binary;
    if (contents == end || head.role == TRACE_text_log || head.role > TRACE_text_constants)
        return NULL;
    size_t size = is_il ? strtoull(name, NULL, 10) : strlen(contents);
    if (size >= (size_t)(end - contents))
        return NULL;
    if (is_il && build->origin == TRACE_origin_source)
        build->origin = TRACE_origin_il;
    add_text(build, &(struct text){head.unit, head.role, is_il ? "" : (char *)name,
                                   (char *)contents, size, NULL});
    build->units += is_il || head.role == TRACE_text_source;
    return contents + size + 1;
}

struct build *build_unpack(const void *packed, size_t size)
{
    struct build *build = build_new(NULL, TRACE_origin_source);
    const char *at = packed, *end = at + size;
    while (build && at && at < end)
        at = unpack_text(build, at, end);
    if (build && at && build->units && build_has_code(build))
        return build;
    build_unref(build);
    return NULL;
}

static void describe_binary(const struct build *build, const struct text *text)
{
    for (size_t offset = 0; offset < text->size; offset += TRACE_BYTES_CHUNK)
        EMIT(binary, .build = build->number, .offset = offset, .size = text->size,
             .sample = trace_chunk_at(text->contents, text->size, offset));
}

static void describe_text(const struct build *build, const struct text *text)
{
    size_t size = strlen(text->contents), offset = 0;
    do {
        size_t length = size - offset < TRACE_TEXT_CHUNK ? size - offset : TRACE_TEXT_CHUNK;
        EMIT(text, .build = build->number, .unit = text->unit, .role = text->role,
             .name = text->name, .offset = offset, .size = size,
             .chunk = {text->contents + offset, (uint32_t)length});
        offset += length;
    } while (offset < size);
}

void build_describe(struct build *build)
{
    if (!build || !recorder_is_on())
        return;
    uint32_t count = 0;
    for (const struct text *text = build->texts; text; text = text->next)
        count++;
    EMIT(build, .number = build->number, .site = WORD(build->site), .device = WORD(build->device),
         .origin = build->origin, .texts = count);
    for (const struct text *text = build->texts; text; text = text->next) {
        if (text->role != TRACE_text_binary)
            describe_text(build, text);
    }
    // A `binary` event names no unit, so those go in the order of their units.
    for (uint32_t unit = 0; unit < build->units; unit++) {
        for (const struct text *text = build->texts; text; text = text->next) {
            if (text->role == TRACE_text_binary && text->unit == unit)
                describe_binary(build, text);
        }
    }
}

void build_restate(struct build *build)
{
    if (build && build->restatement != recorder.restatements) {
        build->restatement = recorder.restatements;
        build_describe(build);
    }
}

void build_describe_failure(struct build *build, const char *log)
{
    if (!build || atomic_exchange(&build->failed, true))
        return;
    describe_text(build,
                  &(struct text){.role = TRACE_text_log, .name = "", .contents = (char *)log});
    EMIT(build_failed, .build = build->number);
}
