// A stand-in is a folder with links to a trace's sound files, and to mended copies of the others.
#include "cli/salvage/salvage.h"

#include <string.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/common/scratch.h"
#include "cli/folder/traces.h"
#include "cli/salvage/stream.h"
#include "cli/salvage/tails.h"
#include "cli/salvage/trial.h"
#include "plugins/damage.h"
#include "plugins/protocol.h"
#include "tracepoints/ring.h"

enum { MAX_SENTENCES = 16 };

// The examination of one trace.
typedef struct {
    LdcSalvage *salvage;
    const char *trace;
    GVariant *seal;
    const LdcMetadata *metadata;
    GHashTable *files;   // the names of its streams, to whether each is sound
    bool needs_stand_in; // also for what loses no event, like a bad index
    uint64_t since;      // UINT64_MAX while no event is lost
    uint64_t size, damaged_size;
    uint64_t begin; // of its first packet
    LdcTails *tails;
    bool is_shrinking; // --keep may delete any of its files while they are read, so all are copied
} Survey;

G_GNUC_PRINTF(3, 4) static void tell(Survey *survey, const char *name, const char *format, ...)
{
    GString *damage = survey->salvage->damage;
    survey->needs_stand_in = true;
    size_t told = 0;
    for (const char *line = damage->str; (line = strchr(line, '\n')); line++)
        told++;
    if (told == MAX_SENTENCES)
        g_string_append(damage, "more files are damaged\n");
    if (told >= MAX_SENTENCES)
        return;
    g_autofree char *folder = g_path_get_basename(survey->trace);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *printable = g_strescape(path, NULL);
    g_string_append_printf(damage, "'%s' ", printable);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(damage, format, arguments);
    va_end(arguments);
    g_string_append_c(damage, '\n');
}

static void survey_stream(Survey *survey, const char *name)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(survey->trace, name, survey->seal);
    survey->size += file.size;
    if (survey->is_shrinking && !file.mapping)
        return;
    if (survey->seal && !file.sums) {
        survey->needs_stand_in = true; // someone else's file
        return;
    }
    g_hash_table_insert(survey->files, g_strdup(name), GINT_TO_POINTER(true));
    if (!survey->metadata->is_understood)
        return;
    g_auto(LdcStream) stream = ldc_stream_scan(survey->metadata, &file);
    for (guint i = 0; i < stream.packets->len; i++) {
        const LdcPacketHeader *header = &g_array_index(stream.packets, LdcPacket, i).header;
        LdcPacketSpan span = {header->begin, header->end, header->content_bits};
        g_array_append_val(survey->salvage->spans, span);
        survey->begin = MIN(survey->begin, header->begin);
    }
    g_autofree char *index_name = g_strconcat("index/", name, ".idx", NULL);
    g_auto(LdcTraceFile) index = ldc_trace_file_open(survey->trace, index_name, NULL);
    if (index.mapping && !ldc_stream_check_index(&stream, &file, &index))
        survey->needs_stand_in = true;
    // A snapshot has no packet for the time that a processor was idle.
    if (!g_str_has_prefix(name, TRACE_RING_CHANNEL "_"))
        ldc_tails_add(survey->tails, name, &stream);
    if (stream.is_damaged || !file.mapping) {
        tell(survey, name, "is cut or damaged after byte %zu", stream.damaged_at);
        survey->since = MIN(survey->since, stream.damaged_since);
    } else if (!survey->is_shrinking) {
        return;
    }
    survey->damaged_size += file.size;
    g_hash_table_insert(survey->files, g_strdup(name), GINT_TO_POINTER(false));
}

static void expect_stream(Survey *survey, const char *name)
{
    if (g_str_equal(name, "metadata") || g_hash_table_contains(survey->files, name))
        return;
    tell(survey, name, "is missing");
    survey->since = 0;
}

static GPtrArray *indexed_streams(const char *trace)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_build_filename(trace, "index", NULL);
    g_autoptr(GDir) indexes = g_dir_open(folder, 0, NULL);
    for (const char *name; indexes && (name = g_dir_read_name(indexes));)
        if (g_str_has_suffix(name, ".idx"))
            g_ptr_array_add(names, g_strndup(name, strlen(name) - strlen(".idx")));
    return names;
}

static void find_missing_streams(Survey *survey)
{
    if (survey->seal) {
        GVariantIter entries;
        g_variant_iter_init(&entries, survey->seal);
        for (const char *name; g_variant_iter_next(&entries, "{&s*}", &name, NULL);)
            expect_stream(survey, name);
        return;
    }
    g_autoptr(GPtrArray) names = indexed_streams(survey->trace);
    for (guint i = 0; i < names->len; i++)
        expect_stream(survey, names->pdata[i]);
}

static void write_metadata(const Survey *survey, const char *name, FILE *copy)
{
    (void)name;
    g_autoptr(GString) text = g_string_new(survey->metadata->text->str);
    if (survey->since != UINT64_MAX)
        survey->metadata->format->add_entry(text, LDC_DAMAGED_SINCE, survey->since);
    fputs(text->str, copy);
}

static void write_whole_events(const Survey *survey, const char *name, FILE *copy)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(survey->trace, name, survey->seal);
    g_auto(LdcStream) stream = ldc_stream_scan(survey->metadata, &file);
    for (guint i = 0; i < stream.packets->len; i++) {
        const LdcPacket *packet = &g_array_index(stream.packets, LdcPacket, i);
        ldc_packet_write(packet->header, file.bytes + packet->offset + sizeof packet->header, copy);
    }
}

static void write_as_it_is(const Survey *survey, const char *name, FILE *copy)
{
    g_auto(LdcTraceFile) file = ldc_trace_file_open(survey->trace, name, NULL);
    if (file.size)
        fwrite(file.bytes, file.size, 1, copy);
}

static bool is_pruned(const char *trace)
{
    g_autofree char *path = g_build_filename(trace, TRACE_KEPT_SINCE, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static bool add_copy(const Survey *survey, const char *folder, const char *name,
                     void (*fill)(const Survey *, const char *, FILE *), GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    FILE *copy = fopen(path, "wxe");
    if (copy)
        fill(survey, name, copy);
    bool has_failed = !copy || ferror(copy);
    return (copy && fclose(copy) == 0 && !has_failed) ||
           ldc_fail_errno(error, "cannot write '%s'", path);
}

static bool add_link(const Survey *survey, const char *folder, const char *name, GError **error)
{
    g_autofree char *target = g_build_filename(survey->trace, name, NULL);
    g_autofree char *link = ldc_link_into(folder, target, error);
    return link != NULL;
}

static char *make_stand_in(const Survey *survey, GError **error)
{
    enum { ROOM_FOR_OTHERS = 64 << 20 };
    g_autofree char *folder = ldc_scratch_make(survey->damaged_size + ROOM_FOR_OTHERS, error);
    bool is_made = folder && add_copy(survey, folder, "metadata", write_metadata, error);
    GHashTableIter files;
    g_hash_table_iter_init(&files, survey->files);
    for (void *name, *is_sound; is_made && g_hash_table_iter_next(&files, &name, &is_sound);)
        is_made = is_sound ? add_link(survey, folder, name, error)
                           : add_copy(survey, folder, name, write_whole_events, error);
    // It comes last, and so covers what was deleted during the copying.
    if (is_made && is_pruned(survey->trace))
        is_made = add_copy(survey, folder, TRACE_KEPT_SINCE, write_as_it_is, error);
    if (is_made)
        return g_steal_pointer(&folder);
    if (folder)
        ldc_remove_tree(folder);
    return NULL;
}

static int64_t begin_of(const Survey *survey)
{
    int64_t begin;
    return survey->metadata->is_understood &&
                   !__builtin_add_overflow(survey->metadata->clock_offset, survey->begin, &begin)
               ? begin
               : INT64_MIN;
}

static void salvage_trace(LdcSalvage *salvage, const char *trace)
{
    g_autofree char *absolute = g_canonicalize_filename(trace, NULL);
    g_autoptr(GVariant) seal = ldc_seal_read(trace);
    g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, "metadata", seal);
    g_auto(LdcMetadata) metadata = ldc_metadata_read(&file);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(LdcTails) tails = ldc_tails_new();
    Survey survey = {salvage,
                     absolute,
                     seal,
                     &metadata,
                     files,
                     .since = UINT64_MAX,
                     .begin = UINT64_MAX,
                     .tails = tails,
                     .is_shrinking = salvage->is_running && is_pruned(trace)};
    survey.needs_stand_in = survey.is_shrinking;
    if (metadata.format->mip_version > ldc_greatest_mip_version()) {
        tell(&survey, "metadata", "is in CTF 2, which needs Babeltrace 2.1 or later");
        return;
    }
    if (metadata.is_damaged || !file.mapping)
        tell(&survey, "metadata", "is %s", file.mapping ? "cut or damaged" : "missing");
    g_autoptr(GPtrArray) names = ldc_stream_names(trace);
    for (guint i = 0; i < names->len; i++)
        survey_stream(&survey, names->pdata[i]);
    if (!survey.is_shrinking)
        find_missing_streams(&survey);
    // The quiet streams of a running program have no last packet yet.
    const char *early = salvage->is_running ? NULL : ldc_tails_find_early(tails, &survey.since);
    if (early)
        tell(&survey, early, "ends before the other streams do");

    g_autoptr(GError) error = NULL;
    g_autofree char *path =
        survey.needs_stand_in ? make_stand_in(&survey, &error) : g_strdup(trace);
    bool is_proven = seal && metadata.is_understood && !survey.needs_stand_in;
    if (error)
        tell(&survey, "", "is left out, as it cannot be mended: %s", error->message);
    else if (is_proven || ldc_trial_read(path, survey.size))
        g_array_append_vals(salvage->traces,
                            &(LdcReadable){g_steal_pointer(&path), begin_of(&survey)}, 1);
    else
        tell(&survey, "", "is refused by Babeltrace2");
}

static bool has_lost_indexed_stream(const char *trace)
{
    g_autoptr(GPtrArray) names = indexed_streams(trace);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = g_strconcat("index/", names->pdata[i], ".idx", NULL);
        g_auto(LdcTraceFile) index = ldc_trace_file_open(trace, name, NULL);
        g_auto(LdcTraceFile) stream = ldc_trace_file_open(trace, names->pdata[i], NULL);
        if (stream.size == 0 && index.size > LDC_INDEX_HEADER_BYTES)
            return true;
    }
    return false;
}

// Whether it never had an event.
static bool is_blank(const char *trace)
{
    if (!ldc_trace_is_blank(trace))
        return false;
    g_autoptr(GVariant) seal = ldc_seal_read(trace);
    if (!seal)
        return !has_lost_indexed_stream(trace);
    GVariantIter entries;
    g_variant_iter_init(&entries, seal);
    for (const char *name; g_variant_iter_next(&entries, "{&s*}", &name, NULL);) {
        g_auto(LdcTraceFile) file = ldc_trace_file_open(trace, name, seal);
        if (file.size != file.sealed_size || ldc_trace_file_sound(&file, 0, file.size) < file.size)
            return false;
    }
    return true;
}

static void clear_readable(void *readable)
{
    g_free(((LdcReadable *)readable)->path);
}

bool ldc_salvage(LdcSalvage *salvage, const GPtrArray *traces, bool is_running, GError **error)
{
    *salvage = (LdcSalvage){.traces = g_array_new(false, false, sizeof(LdcReadable)),
                            .damage = g_string_new(NULL),
                            .spans = g_array_new(false, false, sizeof(LdcPacketSpan)),
                            .is_running = is_running};
    g_array_set_clear_func(salvage->traces, clear_readable);
    for (guint i = 0; i < traces->len; i++)
        if (!is_blank(traces->pdata[i]))
            salvage_trace(salvage, traces->pdata[i]);
    if (salvage->traces->len || !salvage->damage->len)
        return true;
    return ldc_fail(error, "'%s' is not a readable trace: %.*s", (char *)traces->pdata[0],
                    (int)strcspn(salvage->damage->str, "\n"), salvage->damage->str);
}

void ldc_salvage_clear(LdcSalvage *salvage)
{
    if (!salvage->traces)
        return;
    g_array_unref(salvage->traces);
    g_array_unref(salvage->spans);
    g_string_free(salvage->damage, true);
}
