// LTTng could overwrite the files itself, but only by a count for each stream. How many processes
// there will be, and on which processors, is not known in advance.
#include "cli/recorder/pruning.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/common/files.h"
#include "cli/folder/traces.h"
#include "cli/salvage/stream.h"
#include "cli/salvage/torn.h"
#include "tracepoints/ring.h"

// In the time that it takes to write the kept size.
enum { RESTATEMENTS = 8, PRUNINGS = 32 };
enum { LONGEST_PAUSE_MICROSECONDS = 2000000, TIME_DIGITS = 20 };

// What can be deleted: a file that LTTng has closed, or the rest of an ended process's folder.
typedef struct {
    const char *trace;
    char *name; // NULL for the folder
    uint64_t size;
    int64_t modified;
} Deletable;

static struct trace_status *status;
static uint64_t keep_bytes; // a copy, as the program can write to the page

void ldc_pruning_start(struct trace_status *page, uint64_t bytes)
{
    status = page;
    status->keep_bytes = keep_bytes = bytes;
    status->started = (uint64_t)g_get_monotonic_time() * 1000;
    status->restate_interval = bytes / RESTATEMENTS;
}

// The file is overwritten in place, which needs no room on the disk.
static bool raise_kept_since(const char *trace, uint64_t time)
{
    g_autofree char *path = g_build_filename(trace, TRACE_KEPT_SINCE, NULL);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return false;
    char text[TIME_DIGITS + sizeof "\n"] = "";
    bool is_raised = read(descriptor, text, TIME_DIGITS) > 0 && strtoull(text, NULL, 10) >= time;
    if (!is_raised) {
        snprintf(text, sizeof text, "%0*" PRIu64 "\n", TIME_DIGITS, time);
        is_raised = pwrite(descriptor, text, TIME_DIGITS + 1, 0) == TIME_DIGITS + 1;
    }
    close(descriptor);
    return is_raised;
}

static Deletable describe(const char *trace, const char *name)
{
    g_autofree char *path = g_build_filename(trace, name, NULL);
    struct stat file = {0};
    stat(path, &file);
    // One block more, for its index.
    return (Deletable){trace, NULL, (uint64_t)file.st_size + LDC_BLOCK_BYTES,
                       file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec};
}

// Their names are CHANNEL_PROCESSOR_NUMBER.
static bool are_of_one_stream(const char *name, const char *next)
{
    const char *number = strrchr(name, '_');
    return number && !g_str_has_prefix(name, LDC_RECOVERED_PREFIX) &&
           strncmp(name, next, (size_t)(number - name) + 1) == 0;
}

// Returns the bytes that cannot be deleted.
static uint64_t survey(const char *trace, GArray *deletables)
{
    bool has_ended = ldc_seal_exists(trace);
    g_autoptr(GPtrArray) names = ldc_stream_names(trace);
    if (names->len)
        raise_kept_since(trace, 0);
    Deletable rest = describe(trace, "metadata");
    for (guint i = 0; i < names->len; i++) {
        Deletable file = describe(trace, names->pdata[i]);
        rest.modified = MAX(rest.modified, file.modified);
        if (i + 1 < names->len && are_of_one_stream(names->pdata[i], names->pdata[i + 1])) {
            file.name = g_strdup(names->pdata[i]);
            g_array_append_val(deletables, file);
        } else {
            rest.size += file.size;
        }
    }
    if (has_ended)
        g_array_append_val(deletables, rest);
    return has_ended ? 0 : rest.size;
}

static uint64_t end_of_file(const char *trace, const char *name)
{
    g_autofree char *path = g_build_filename(trace, name, NULL);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    uint64_t end = 0, size = (uint64_t)lseek(descriptor, 0, SEEK_END);
    LdcPacketHeader header;
    for (uint64_t offset = 0; ldc_packet_read_header(descriptor, offset, size, &header);
         offset += header.packet_bits / 8)
        end = MAX(end, header.end);
    close(descriptor);
    return end;
}

// Readers learn of a deletion before it happens. One that cannot be made known does not.
static void delete_file(const char *trace, const char *name)
{
    uint64_t end = end_of_file(trace, name);
    if (!raise_kept_since(trace, end))
        return;
    status->deleted_until = MAX(status->deleted_until, end);
    ldc_seal_remove_file(trace, name);
    g_autofree char *index = g_strconcat(trace, "/index/", name, ".idx", NULL);
    g_autofree char *path = g_build_filename(trace, name, NULL);
    unlink(index);
    unlink(path);
}

// It is first moved away, so that a reader finds all of it or nothing.
static void delete_folder(const char *directory, const char *trace)
{
    g_autoptr(GPtrArray) names = ldc_stream_names(trace);
    for (guint i = 0; i < names->len; i++) {
        uint64_t end = end_of_file(trace, names->pdata[i]);
        status->deleted_until = MAX(status->deleted_until, end);
    }
    g_autofree char *aside = g_build_filename(directory, ".deleted", NULL);
    ldc_remove_tree(rename(trace, aside) == 0 ? aside : trace);
}

static bool mark_as_pruned(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, TRACE_PRUNED, NULL);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

static int compare_ages(const void *left, const void *right)
{
    const Deletable *a = left, *b = right;
    return (a->modified > b->modified) - (a->modified < b->modified);
}

static void clear_deletable(void *deletable)
{
    g_free(((Deletable *)deletable)->name);
}

// However many processes hold files open, half of the size is left for those that are closed. Else
// each would be gone before it is checked.
void ldc_prune(const char *directory)
{
    if (!keep_bytes)
        return;
    g_autoptr(GPtrArray) traces = ldc_list_process_folders(directory);
    g_autoptr(GArray) deletables = g_array_new(false, false, sizeof(Deletable));
    g_array_set_clear_func(deletables, clear_deletable);
    uint64_t fixed = 0, size = 0;
    for (guint i = 0; i < traces->len; i++)
        fixed += survey(traces->pdata[i], deletables);
    for (guint i = 0; i < deletables->len; i++)
        size += g_array_index(deletables, Deletable, i).size;
    // The sort is stable, so among equals a folder still follows its files.
    g_array_sort(deletables, compare_ages);
    uint64_t allowed = keep_bytes - MIN(fixed, keep_bytes / 2);
    for (guint i = 0; size > allowed && mark_as_pruned(directory); i++) {
        const Deletable *oldest = &g_array_index(deletables, Deletable, i);
        if (oldest->name)
            delete_file(oldest->trace, oldest->name);
        else
            delete_folder(directory, oldest->trace);
        size -= oldest->size;
    }
}

void ldc_prune_if_due(const char *directory)
{
    static uint64_t due_bytes;
    static int64_t due_time;
    if (!keep_bytes || (status->ring_written < due_bytes && g_get_monotonic_time() < due_time))
        return;
    due_bytes = status->ring_written + keep_bytes / PRUNINGS;
    ldc_prune(directory);
    due_time = g_get_monotonic_time() + LONGEST_PAUSE_MICROSECONDS;
}
