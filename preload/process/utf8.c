// Encodes by hand, since libc's functions follow the program's locale.
#include "preload/process/utf8.h"

#include <stdbool.h>
#include <stdint.h>

enum { LONGEST_CHARACTER = 4 };

static uint32_t character_at(const void *characters, size_t width, size_t index)
{
    return width == 1   ? ((const uint8_t *)characters)[index]
           : width == 2 ? ((const uint16_t *)characters)[index]
                        : ((const uint32_t *)characters)[index];
}

void utf8_convert(char *text, size_t size, const void *characters, size_t width)
{
    static const uint8_t first_bits[] = {0, 0xc0, 0xe0, 0xf0};
    const char *last = text + size - 1 - LONGEST_CHARACTER;
    uint32_t character;
    for (size_t i = 0; text <= last && (character = character_at(characters, width, i)); i++) {
        // Python keeps each byte of a file name that is not UTF-8 as one of these surrogates.
        bool is_byte = character >= 0xdc80 && character <= 0xdcff;
        int rest =
            is_byte ? 0 : (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
        *text++ = (char)(first_bits[rest] | character >> 6 * rest);
        while (rest--)
            *text++ = (char)(0x80 | (character >> 6 * rest & 0x3f));
    }
    *text = '\0';
}
