// Steps over the header and the members of events. The header is LTTng's "large" one: a 16-bit id
// and 32 bits of the time, or else EXTENDED_ID, a 32-bit id and the whole time.
#include "cli/salvage/layouts.h"

#include <string.h>

enum { EXTENDED_ID = 0xffff, MAX_ALIGNMENT = 8, MAX_MEMBER_BYTES = 1 << 20 };

// An empty sequence takes a step and no byte, so only this bounds the time that a byte can take.
enum { MAX_STEPS = 64 };

// Fixed members that follow each other are one step, of which only the last is read.
typedef struct {
    LdcEventMember member; // with the alignment of the first
    size_t skipped;        // the bytes before the last
} Step;

struct LdcEventLayout {
    GArray *steps;
    size_t alignment;
};

typedef struct {
    const uint8_t *packet;
    size_t size, offset;
    uint64_t integer; // the last one read
} Cursor;

static inline size_t align_up(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) & ~(alignment - 1);
}

static inline size_t alignment_of(const LdcLayouts *layouts, size_t integer_size)
{
    return layouts->is_aligned ? integer_size : 1;
}

static void *key_of(uint32_t stream_class, uint32_t id)
{
    return GSIZE_TO_POINTER((uint64_t)stream_class << 32 | id);
}

static void free_layout(void *layout)
{
    g_array_unref(((LdcEventLayout *)layout)->steps);
    g_free(layout);
}

LdcLayouts ldc_layouts_new(void)
{
    return (LdcLayouts){.by_class = g_hash_table_new_full(NULL, NULL, NULL, free_layout)};
}

void ldc_layouts_clear(LdcLayouts *layouts)
{
    g_hash_table_unref(layouts->by_class);
}

LdcEventLayout *ldc_layouts_add(LdcLayouts *layouts, uint32_t stream_class, uint32_t id)
{
    LdcEventLayout *layout = g_new(LdcEventLayout, 1);
    *layout = (LdcEventLayout){g_array_new(false, false, sizeof(Step)), 1};
    g_hash_table_insert(layouts->by_class, key_of(stream_class, id), layout);
    return layout;
}

bool ldc_event_layout_append(LdcEventLayout *layout, LdcEventMember member)
{
    if (member.size == 0 || member.size > MAX_MEMBER_BYTES || member.alignment > MAX_ALIGNMENT ||
        __builtin_popcountll(member.alignment) != 1 || layout->steps->len == MAX_STEPS)
        return false;
    layout->alignment = MAX(layout->alignment, member.alignment);
    GArray *steps = layout->steps;
    Step *last = steps->len ? &g_array_index(steps, Step, steps->len - 1) : NULL;
    if (last && last->member.kind == LDC_MEMBER_FIXED && member.kind == LDC_MEMBER_FIXED &&
        member.alignment <= last->member.alignment) {
        last->skipped = align_up(last->skipped + last->member.size, member.alignment);
        last->member.size = member.size;
    } else {
        g_array_append_vals(steps, &(Step){member, 0}, 1);
    }
    return true;
}

bool ldc_layouts_have_stream_class(const LdcLayouts *layouts, uint32_t stream_class)
{
    return g_hash_table_contains(layouts->by_class, key_of(stream_class, LDC_CONTEXT_ID));
}

size_t ldc_layouts_next_begin(const LdcLayouts *layouts, size_t offset)
{
    return align_up(offset, alignment_of(layouts, sizeof(uint16_t)));
}

// Reads `size` bytes at `offset`, which may lie past the end.
static inline bool take_integer(Cursor *cursor, size_t offset, size_t size)
{
    if (offset + size > cursor->size)
        return false;
    uint64_t word = 0;
    // A copy of a constant size is one instruction.
    if (cursor->size - offset >= sizeof word)
        memcpy(&word, cursor->packet + offset, sizeof word);
    else
        memcpy(&word, cursor->packet + offset, size);
    uint64_t mask = size < sizeof word ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
    cursor->integer = GUINT64_FROM_LE(word) & mask;
    cursor->offset = offset + size;
    return true;
}

static bool take_members(Cursor *cursor, const LdcEventLayout *layout)
{
    for (guint i = 0; i < layout->steps->len; i++) {
        const Step *step = &g_array_index(layout->steps, Step, i);
        size_t offset = align_up(cursor->offset, step->member.alignment);
        if (offset > cursor->size)
            return false;
        size_t left = cursor->size - offset;
        if (step->member.kind == LDC_MEMBER_STRING) {
            size_t length = strnlen((const char *)cursor->packet + offset, left);
            if (length == left)
                return false;
            cursor->offset = offset + length + 1;
        } else if (step->member.kind == LDC_MEMBER_SEQUENCE) {
            if (cursor->integer > left || cursor->integer * step->member.size > left)
                return false;
            cursor->offset = offset + cursor->integer * step->member.size;
        } else if (!take_integer(cursor, offset + step->skipped, step->member.size)) {
            return false;
        }
    }
    return true;
}

static bool take_header(const LdcLayouts *layouts, Cursor *cursor, uint64_t clock,
                        LdcEventExtent *event)
{
    if (!take_integer(cursor, event->begin, sizeof(uint16_t)))
        return false;
    event->id = (uint32_t)cursor->integer;
    bool is_extended = event->id == EXTENDED_ID;
    size_t alignment = alignment_of(layouts, is_extended ? sizeof(uint64_t) : sizeof(uint32_t));
    if (!take_integer(cursor, align_up(cursor->offset, alignment), sizeof(uint32_t)))
        return false;
    if (!is_extended) {
        event->time = clock + (uint32_t)(cursor->integer - clock);
        return true;
    }
    event->id = (uint32_t)cursor->integer;
    if (!take_integer(cursor, align_up(cursor->offset, alignment), sizeof(uint64_t)))
        return false;
    event->time = cursor->integer;
    return true;
}

bool ldc_layouts_measure(const LdcLayouts *layouts, uint32_t stream_class, const uint8_t *packet,
                         size_t offset, size_t size, uint64_t clock, LdcEventExtent *event)
{
    Cursor cursor = {.packet = packet, .size = size};
    event->begin = ldc_layouts_next_begin(layouts, offset);
    if (!take_header(layouts, &cursor, clock, event) || event->id == LDC_CONTEXT_ID)
        return false;
    const LdcEventLayout *context =
        g_hash_table_lookup(layouts->by_class, key_of(stream_class, LDC_CONTEXT_ID));
    const LdcEventLayout *payload =
        g_hash_table_lookup(layouts->by_class, key_of(stream_class, event->id));
    if (!context || !payload)
        return false;
    cursor.offset = align_up(cursor.offset, context->alignment);
    if (!take_members(&cursor, context))
        return false;
    event->payload = cursor.offset = align_up(cursor.offset, payload->alignment);
    bool is_whole = cursor.offset <= size && take_members(&cursor, payload);
    event->end = cursor.offset;
    return is_whole;
}

static void append_integer(GByteArray *packet, uint64_t value, size_t size, size_t alignment)
{
    static const uint8_t padding[MAX_ALIGNMENT];
    g_byte_array_append(packet, padding, (guint)(align_up(packet->len, alignment) - packet->len));
    value = GUINT64_TO_LE(value);
    g_byte_array_append(packet, (const uint8_t *)&value, (guint)size);
}

// The extended header ends at a multiple of the largest alignment, so any payload fits after it.
void ldc_layouts_copy_event(const LdcLayouts *layouts, const uint8_t *source,
                            const LdcEventExtent *event, GByteArray *target)
{
    size_t largest = alignment_of(layouts, sizeof(uint64_t));
    append_integer(target, EXTENDED_ID, sizeof(uint16_t), alignment_of(layouts, sizeof(uint16_t)));
    append_integer(target, event->id, sizeof(uint32_t), largest);
    append_integer(target, event->time, sizeof(uint64_t), largest);
    g_byte_array_append(target, source + event->payload, (guint)(event->end - event->payload));
}
