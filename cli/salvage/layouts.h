// Tells where each event of a packet begins and ends, which Babeltrace2 does not.
//
// LTTng packs fields on x86 and PowerPC. Elsewhere, as on Arm, it aligns each integer to its size
// and each structure to its largest member. Offsets therefore count from the start of the packet.
//
// This folder relies on LTTng's headers of packets and events, its index, and how it spells the
// metadata. Known to hold for 2.13.5, packed and aligned, and for 2.16.0, packed. A trace in
// another form goes to Babeltrace2 unmended.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// In the place of an event's id: the context that each event of the stream class has.
#define LDC_CONTEXT_ID UINT32_MAX

typedef enum {
    LDC_MEMBER_FIXED,    // an integer, or an array of a fixed length
    LDC_MEMBER_SEQUENCE, // its length is the integer before it
    LDC_MEMBER_STRING,   // it ends with a NUL
} LdcMemberKind;

// A member of a payload or a context, in bytes.
typedef struct {
    LdcMemberKind kind;
    uint64_t size; // of all of a fixed member, or of one item of a sequence
    uint64_t alignment;
} LdcEventMember;

typedef struct {
    size_t begin; // after any padding
    size_t payload, end;
    uint32_t id;
    uint64_t time;
} LdcEventExtent;

typedef struct LdcEventLayout LdcEventLayout;

typedef struct {
    GHashTable *by_class; // of LdcEventLayout, by stream class and event id
    bool is_aligned;      // as opposed to packed
} LdcLayouts;

LdcLayouts ldc_layouts_new(void);
void ldc_layouts_clear(LdcLayouts *layouts);

// Returns an empty layout, which `layouts` owns.
LdcEventLayout *ldc_layouts_add(LdcLayouts *layouts, uint32_t stream_class, uint32_t id);

// False if LTTng writes no member of that size or alignment, or if there are too many.
bool ldc_event_layout_append(LdcEventLayout *layout, LdcEventMember member);

bool ldc_layouts_have_stream_class(const LdcLayouts *layouts, uint32_t stream_class);

// Where the event after one that ends at `offset` begins.
size_t ldc_layouts_next_begin(const LdcLayouts *layouts, size_t offset);

// False unless a whole event lies in `packet` from `offset` on, within its first `size` bytes. Most
// events hold only the low bits of their time, and take the rest from `clock`, the time of the
// event before.
bool ldc_layouts_measure(const LdcLayouts *layouts, uint32_t stream_class, const uint8_t *packet,
                         size_t offset, size_t size, uint64_t clock, LdcEventExtent *event);

// Appends an event of `source` to the packet `target`, with its whole time and with no context.
void ldc_layouts_copy_event(const LdcLayouts *layouts, const uint8_t *source,
                            const LdcEventExtent *event, GByteArray *target);
