// Words failures as GErrors.
#include "cli/common/errors.h"

#include <errno.h>
#include <string.h>

bool ldc_fail_errno(GError **error, const char *format, ...)
{
    int number = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(number), "%s: %s", text,
                g_strerror(number));
    return false;
}

bool ldc_fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return false;
}

char *ldc_last_line(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text));
    const char *newline = strrchr(trimmed, '\n');
    return trimmed[0] ? g_strdup(newline ? newline + 1 : trimmed) : NULL;
}
