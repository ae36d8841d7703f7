// A quicker way into the ring buffer for the same bytes as LTTng-UST's own probes write.
//
// Those call into the library once for each field, which is half of an event's cost. Where fields
// need no padding, an event can be put together on the stack and written in one call.
#pragma once

#include "tracepoints/events.h"

#include <string.h>

// The slack has room for all fields of a fixed size.
enum { PACKING_ROOM = 256, PACKING_SLACK = 256 };

struct packing {
    unsigned char *end;
    size_t left_out; // bytes for which there was no room
    unsigned char bytes[PACKING_ROOM + PACKING_SLACK];
};

static inline void pack_list(struct packing *packing, const void *items, size_t size)
{
    if (size + (size_t)(packing->end - packing->bytes) > PACKING_ROOM)
        packing->left_out += size;
    else if (size == sizeof(uint64_t)) // the commonest size needs no call
        packing->end = mempcpy(packing->end, items, sizeof(uint64_t));
    else if (size)
        packing->end = mempcpy(packing->end, items, size);
}

#define PACK_AS(type, value) \
    packing.end = mempcpy(packing.end, &(type){(type)(value)}, sizeof(type));
#define PACK_WORDS_AS(type, items, count) \
    PACK_AS(type, count) pack_list(&packing, items, sizeof(uint64_t) * (type)(count));

// These mirror the FIELD_ macros of lttng_events.h.
#define PACK_U8(name) PACK_AS(uint8_t, fields->name)
#define PACK_U32(name) PACK_AS(uint32_t, fields->name)
#define PACK_I32(name) PACK_AS(int32_t, fields->name)
#define PACK_U64(name) PACK_AS(uint64_t, fields->name)
#define PACK_HEX(name) PACK_AS(uint64_t, fields->name)
#define PACK_HEX32(name) PACK_AS(uint32_t, fields->name)
#define PACK_FUNCTION(name, group) PACK_AS(uint16_t, fields->name)
#define PACK_ENUM(name, enumeration) PACK_AS(uint8_t, fields->name)
#define PACK_STRING(name) pack_list(&packing, fields->name, strlen(fields->name) + 1);
#define PACK_TEXT(name) packing.left_out += fields->name.length + 1;
#define PACK_SIZES(name) PACK_WORDS_AS(uint8_t, fields->name.items, fields->name.count)
#define PACK_SHORT_SIZES(name, type)                        \
    PACK_AS(uint8_t, fields->name##_count)                  \
    memcpy(packing.end, fields->name, sizeof fields->name); \
    packing.end += fields->name##_count * sizeof(type);
#define PACK_HEX_LIST(name) PACK_WORDS_AS(uint32_t, fields->name.items, fields->name.count)
#define PACK_WORDS(name) PACK_WORDS_AS(uint16_t, fields->name.items, fields->name.count)
#define PACK_SAMPLE(name)                \
    PACK_AS(uint16_t, fields->name.size) \
    PACK_WORDS_AS(uint16_t, fields->name.words, (fields->name.size + 7) / 8)
#define PACK(kind, ...) PACK_##kind(__VA_ARGS__)
