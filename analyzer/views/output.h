// Where a view writes: a stream, a line at a time, in colour if it is a terminal that wants it.
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum {
    LDC_STYLE_BOLD,
    LDC_STYLE_FAINT,
    LDC_STYLE_RED,
    LDC_STYLE_MAGENTA,
    LDC_STYLE_CYAN
} LdcStyle;

typedef struct {
    FILE *stream;
    bool has_color;
    bool has_own_line;       // see ldc_output_leave_programs_line()
    void (*make_room)(void); // called before the first line; may be NULL
    GString *line;           // in the making
    size_t invisible;        // bytes of it that take no room
} LdcOutput;

void ldc_output_init(LdcOutput *output, FILE *stream);
void ldc_output_clear(LdcOutput *output);

// Fails if anything could not be written.
bool ldc_output_flush(LdcOutput *output, GError **error);

// These add to the line, and escape what is not plain text.
void ldc_output_text(LdcOutput *output, const char *text);
void ldc_output_format(LdcOutput *output, const char *format, ...) G_GNUC_PRINTF(2, 3);
void ldc_output_styled(LdcOutput *output, LdcStyle style, const char *text);

// Fills the line with spaces up to a column, with at least two.
void ldc_output_tab(LdcOutput *output, size_t column);

void ldc_output_end_line(LdcOutput *output);

// Standard error is shared with the traced program, whose last line may be unfinished. This ends
// that line, once. Only a file can be looked at. A terminal always gets a newline, and a pipe gets
// one where `is_needed`.
void ldc_output_leave_programs_line(LdcOutput *output, bool is_needed);

// Writes the value, and frees it.
void ldc_output_json(LdcOutput *output, json_object *value, bool is_pretty);

// A string for JSON, whatever its bytes; null for NULL.
json_object *ldc_json_string(const char *text);

json_object *ldc_json_numbers(const uint64_t *numbers, size_t count);

// Adds a member whose name is a literal.
void ldc_json_add(json_object *object, const char *name, json_object *value);
