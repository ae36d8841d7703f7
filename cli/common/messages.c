// Prints messages so that a name inside one cannot break the line or drive the terminal.
#include "cli/common/messages.h"

#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"

#include <stdio.h>

void ldc_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new("ldchecker: ");
    ldc_append_escaped(line, text);
    fputs(g_string_append_c(line, '\n')->str, stderr);
}

int ldc_report(const GError *error, int status)
{
    ldc_say("%s", error->message);
    return status;
}
