// Lines of text and of JSON.
#include "analyzer/views/output.h"

#include "analyzer/model/text.h"
#include "analyzer/values/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void ldc_output_init(LdcOutput *output, FILE *stream)
{
    const char *no_color = g_getenv("NO_COLOR");
    *output = (LdcOutput){.stream = stream,
                          .has_color = isatty(fileno(stream)) && !(no_color && *no_color) &&
                                       g_strcmp0(g_getenv("TERM"), "dumb") != 0,
                          .line = g_string_new(NULL)};
}

void ldc_output_clear(LdcOutput *output)
{
    if (output->line)
        g_string_free(g_steal_pointer(&output->line), TRUE);
}

bool ldc_output_flush(LdcOutput *output, GError **error)
{
    if (fflush(output->stream) == 0 && !ferror(output->stream))
        return true;
    g_set_error(error, G_FILE_ERROR, (int)g_file_error_from_errno(errno),
                "cannot write the output: %s", g_strerror(errno));
    return false;
}

void ldc_output_text(LdcOutput *output, const char *text)
{
    ldc_append_escaped(output->line, text);
}

void ldc_output_format(LdcOutput *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    ldc_output_text(output, text);
}

static void append_code(LdcOutput *output, const char *code)
{
    if (output->has_color) {
        g_string_append(output->line, code);
        output->invisible += strlen(code);
    }
}

void ldc_output_styled(LdcOutput *output, LdcStyle style, const char *text)
{
    static const char *const codes[] = {[LDC_STYLE_BOLD] = "\033[1m",
                                        [LDC_STYLE_FAINT] = "\033[2m",
                                        [LDC_STYLE_RED] = "\033[1;31m",
                                        [LDC_STYLE_MAGENTA] = "\033[1;35m",
                                        [LDC_STYLE_CYAN] = "\033[1;36m"};
    append_code(output, codes[style]);
    ldc_output_text(output, text);
    append_code(output, "\033[0m");
}

void ldc_output_tab(LdcOutput *output, size_t column)
{
    g_string_append(output->line, "  ");
    while (output->line->len - output->invisible < column)
        g_string_append_c(output->line, ' ');
}

void ldc_output_end_line(LdcOutput *output)
{
    if (output->make_room)
        output->make_room();
    output->make_room = NULL;
    g_string_append_c(output->line, '\n');
    fwrite(output->line->str, 1, output->line->len, output->stream);
    g_string_truncate(output->line, 0);
    output->invisible = 0;
}

// The last byte of the file that standard error is, or EOF. An empty file gives a newline.
static int last_byte_of_stderr(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || !S_ISREG(status.st_mode))
        return EOF;
    if (status.st_size == 0)
        return '\n';
    // The descriptor itself is mostly open for writing alone.
    int file = open("/proc/self/fd/2", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return EOF;
    unsigned char last;
    bool is_read = pread(file, &last, 1, status.st_size - 1) == 1;
    close(file);
    return is_read ? last : EOF;
}

void ldc_output_leave_programs_line(LdcOutput *output, bool is_needed)
{
    if (output->stream != stderr || output->has_own_line)
        return;
    output->has_own_line = true;
    int last = last_byte_of_stderr();
    if (last == EOF ? is_needed || isatty(STDERR_FILENO) : last != '\n')
        ldc_output_end_line(output);
}

void ldc_output_json(LdcOutput *output, json_object *value, bool is_pretty)
{
    int flags = JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    g_string_append(output->line, json_object_to_json_string_ext(
                                      value, is_pretty ? flags | JSON_C_TO_STRING_PRETTY : flags));
    ldc_output_end_line(output);
    json_object_put(value);
}

json_object *ldc_json_string(const char *text)
{
    if (!text)
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_object_new_string(valid);
}

void ldc_json_add(json_object *object, const char *name, json_object *value)
{
    json_object_object_add_ex(object, name, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

json_object *ldc_json_numbers(const uint64_t *numbers, size_t count)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < count; i++)
        json_object_array_add(array, json_object_new_uint64(numbers[i]));
    return array;
}
