// A digest is merged from those of a buffer's parts, which stay on the device for a while. So after
// a transfer to a few bytes, only the parts that hold those are read again.
#pragma once

#include <stddef.h>
#include <stdint.h>

// All zeros where none are kept.
struct kept_parts {
    uint64_t ticket; // names them to the digester, which may have dropped them by now
    // The bytes that may have changed since. The two are equal where there are none.
    size_t changed_begin, changed_end;
};

// The driver has yet to check these numbers, so they may lie beyond the buffer.
static inline void kept_parts_note_change(struct kept_parts *parts, size_t offset, size_t size)
{
    size_t end = size > SIZE_MAX - offset ? SIZE_MAX : offset + size;
    if (parts->changed_begin == parts->changed_end || offset < parts->changed_begin)
        parts->changed_begin = offset;
    if (end > parts->changed_end)
        parts->changed_end = end;
}
