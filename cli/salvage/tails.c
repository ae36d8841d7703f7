// LTTng closes each stream with a packet, if only an empty one, once the last event is written.
#include "cli/salvage/tails.h"

#include <stdlib.h>
#include <string.h>

#include "cli/salvage/torn.h"

typedef struct {
    const char *name;
    uint64_t end;
} Tail;

struct LdcTails {
    GHashTable *streams;          // a stream, which may have several files, to its Tail
    GPtrArray *empty, *recovered; // names of files
    uint64_t last_event;
};

LdcTails *ldc_tails_new(void)
{
    LdcTails *tails = g_new(LdcTails, 1);
    *tails = (LdcTails){.streams = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        .empty = g_ptr_array_new(),
                        .recovered = g_ptr_array_new()};
    return tails;
}

void ldc_tails_free(LdcTails *tails)
{
    g_hash_table_unref(tails->streams);
    g_ptr_array_unref(tails->empty);
    g_ptr_array_unref(tails->recovered);
    g_free(tails);
}

void ldc_tails_add(LdcTails *tails, const char *name, const LdcStream *stream)
{
    bool is_recovered = g_str_has_prefix(name, LDC_RECOVERED_PREFIX);
    if (is_recovered)
        g_ptr_array_add(tails->recovered, (char *)name);
    if (stream->packets->len == 0)
        g_ptr_array_add(tails->empty, (char *)name);
    for (guint i = 0; i < stream->packets->len; i++) {
        const LdcPacket *packet = &g_array_index(stream->packets, LdcPacket, i);
        const LdcPacketHeader *header = &packet->header;
        void *key = GSIZE_TO_POINTER((uint64_t)header->stream_class << 32 | header->processor);
        Tail *tail = g_hash_table_lookup(tails->streams, key);
        if (!tail)
            g_hash_table_insert(tails->streams, key, tail = g_new0(Tail, 1));
        // Nothing followed what was recovered.
        uint64_t end = is_recovered ? UINT64_MAX : header->end;
        if (end >= tail->end)
            *tail = (Tail){name, end};
        tails->last_event = MAX(tails->last_event, packet->last_event);
    }
}

// An empty file tells its stream only by its name: the channel, the processor's number, and under
// --keep the file's.
static bool was_recovered(const LdcTails *tails, const char *name)
{
    const char *processor = strchr(name, '_');
    for (guint i = 0; processor && i < tails->recovered->len; i++)
        if (strtoul(processor + 1, NULL, 10) ==
            strtoul(strrchr(tails->recovered->pdata[i], '_') + 1, NULL, 10))
            return true;
    return false;
}

const char *ldc_tails_find_early(const LdcTails *tails, uint64_t *since)
{
    Tail earliest = {NULL, MIN(*since, tails->last_event)};
    for (guint i = 0; i < tails->empty->len; i++)
        if (earliest.end > 0 && !was_recovered(tails, tails->empty->pdata[i]))
            earliest = (Tail){tails->empty->pdata[i], 0};
    GHashTableIter streams;
    g_hash_table_iter_init(&streams, tails->streams);
    for (void *tail; g_hash_table_iter_next(&streams, NULL, &tail);)
        if (((const Tail *)tail)->end < earliest.end)
            earliest = *(const Tail *)tail;
    if (earliest.name)
        *since = earliest.end;
    return earliest.name;
}
