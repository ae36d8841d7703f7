// Prints messages so that a name inside one cannot break the line or drive the terminal.
#include "cli/messages.h"

#include <stdio.h>

void ldc_append_printable(GString *line, const char *text)
{
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(line, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(line, "\\x%02x", (unsigned char)*text++);
        }
    }
}

void ldc_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new("ldchecker: ");
    ldc_append_printable(line, text);
    fputs(g_string_append_c(line, '\n')->str, stderr);
}

int ldc_report(const GError *error, int status)
{
    ldc_say("%s", error->message);
    return status;
}
