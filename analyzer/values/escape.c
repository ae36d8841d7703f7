// Escapes what a terminal would not print as text.
#include "analyzer/values/escape.h"

void ldc_append_escaped(GString *out, const char *text)
{
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            g_string_append_c(out, *text++);
            continue;
        }
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(out, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
        }
    }
}
