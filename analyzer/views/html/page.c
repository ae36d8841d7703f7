// Fills in the page's template: its style, its scripts, and the policy that allows only those.
#include "analyzer/views/html/page.h"

#include <string.h>

#define DATA_MARK "@DATA@"

static const unsigned char markup[] = {
#include "analyzer/views/html/report.html.h"
    0};

static const unsigned char style[] = {
#include "analyzer/views/html/report.css.h"
    0};

// One script, in which a file may use at once what the files above it define.
static const unsigned char script[] = {
#include "analyzer/views/html/common.js.h"
//
#include "analyzer/views/html/data.js.h"
//
#include "analyzer/views/html/links.js.h"
#include "analyzer/views/html/stops.js.h"
//
#include "analyzer/views/html/entries.js.h"
//
#include "analyzer/views/html/buffer.js.h"
#include "analyzer/views/html/coverage.js.h"
#include "analyzer/views/html/details.js.h"
#include "analyzer/views/html/findings.js.h"
#include "analyzer/views/html/launches.js.h"
#include "analyzer/views/html/list.js.h"
#include "analyzer/views/html/plot.js.h"
#include "analyzer/views/html/search.js.h"
#include "analyzer/views/html/statistics.js.h"
#include "analyzer/views/html/timeline.js.h"
#include "analyzer/views/html/timeline_paint.js.h"
#include "analyzer/views/html/tracks.js.h"
//
#include "analyzer/views/html/main.js.h"
    0};

static char *hash_of(const unsigned char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static void write_half(FILE *stream, size_t half)
{
    g_auto(GStrv) halves = g_strsplit((const char *)markup, DATA_MARK, 2);
    g_autoptr(GString) text = g_string_new(halves[half]);
    g_autofree char *style_hash = hash_of(style);
    g_autofree char *script_hash = hash_of(script);
    g_string_replace(text, "@STYLE_HASH@", style_hash, 1);
    g_string_replace(text, "@SCRIPT_HASH@", script_hash, 1);
    g_string_replace(text, "@STYLE@", (const char *)style, 1);
    g_string_replace(text, "@SCRIPT@", (const char *)script, 1);
    fputs(text->str, stream);
}

void ldc_page_begin(FILE *stream)
{
    write_half(stream, 0);
}

void ldc_page_end(FILE *stream)
{
    write_half(stream, 1);
}

// Both `</script>` and `<!--` begin with the one character that JSON has only in strings.
void ldc_page_write(FILE *stream, const char *json)
{
    for (const char *sign; (sign = strchr(json, '<')); json = sign + 1) {
        fwrite(json, 1, (size_t)(sign - json), stream);
        fputs("\\u003c", stream);
    }
    fputs(json, stream);
}

void ldc_page_write_member(FILE *stream, const char *name, json_object *value)
{
    fprintf(stream, ",\n\"%s\":", name);
    ldc_page_write(stream, ldc_page_json(value));
    json_object_put(value);
}
