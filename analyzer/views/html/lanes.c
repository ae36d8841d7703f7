// Keeps the first calls one by one, and counts the rest in bins that widen as the trace goes on.
#include "analyzer/views/html/lanes.h"

#include "analyzer/views/html/page.h"
#include "analyzer/views/html/table.h"

#include <inttypes.h>

enum { MAX_CALLS = 500000, MAX_TASKS = 250000, MAX_LANES = 256, BINS = 2048, FIRST_BIN_NS = 1024 };

typedef struct {
    const void *first, *second;
} Pair;

typedef struct {
    guint index;
    json_object *description;
    bool is_timed;
    uint64_t *bins; // or NULL
    int64_t from;
    uint64_t width;
} Lane;

typedef struct {
    guint lane, site;
    int64_t begin, duration;
} Call;

typedef struct {
    Call span;
    uint64_t number;
} Task;

struct LdcLanes {
    GPtrArray *lanes;
    GHashTable *threads, *queues; // a Pair of process and number to its Lane
    GHashTable *site_indices;     // by a Pair of name and label
    GHashTable *process_indices;
    LdcTable sites;
    GPtrArray *processes; // the model keeps closed ones too
    GArray *calls, *tasks;
    bool has_origin;
    int64_t origin;
};

static guint hash_pair(const void *data)
{
    const Pair *pair = data;
    return 31 * g_direct_hash(pair->first) + g_direct_hash(pair->second);
}

static gboolean is_same_pair(const void *left, const void *right)
{
    const Pair *a = left, *b = right;
    return a->first == b->first && a->second == b->second;
}

static GHashTable *new_pair_table(void)
{
    return g_hash_table_new_full(hash_pair, is_same_pair, g_free, NULL);
}

static void lane_free(void *data)
{
    Lane *lane = data;
    json_object_put(lane->description);
    g_free(lane->bins);
    g_free(lane);
}

LdcLanes *ldc_lanes_new(void)
{
    LdcLanes *lanes = g_new(LdcLanes, 1);
    *lanes = (LdcLanes){.lanes = g_ptr_array_new_with_free_func(lane_free),
                        .threads = new_pair_table(),
                        .queues = new_pair_table(),
                        .site_indices = new_pair_table(),
                        .process_indices = g_hash_table_new(NULL, NULL),
                        .processes = g_ptr_array_new(),
                        .calls = g_array_new(FALSE, FALSE, sizeof(Call)),
                        .tasks = g_array_new(FALSE, FALSE, sizeof(Task))};
    ldc_table_init(&lanes->sites);
    return lanes;
}

void ldc_lanes_free(LdcLanes *lanes)
{
    g_ptr_array_unref(lanes->lanes);
    g_hash_table_unref(lanes->threads);
    g_hash_table_unref(lanes->queues);
    g_hash_table_unref(lanes->site_indices);
    g_hash_table_unref(lanes->process_indices);
    ldc_table_clear(&lanes->sites);
    g_ptr_array_unref(lanes->processes);
    g_array_unref(lanes->calls);
    g_array_unref(lanes->tasks);
    g_free(lanes);
}

guint ldc_lanes_process(LdcLanes *lanes, const LdcProcess *process)
{
    void *index;
    if (g_hash_table_lookup_extended(lanes->process_indices, process, NULL, &index))
        return GPOINTER_TO_UINT(index);
    g_ptr_array_add(lanes->processes, (void *)process);
    guint next = g_hash_table_size(lanes->process_indices);
    g_hash_table_insert(lanes->process_indices, (void *)process, GUINT_TO_POINTER(next));
    return next;
}

// The lane with no process takes all that come after MAX_LANES of their kind.
static guint find_lane(LdcLanes *lanes, GHashTable *table, const LdcProcess *process,
                       uint64_t number, const char *noun, const char *device)
{
    Pair key = {process, LDC_KEY(number)};
    Lane *lane = g_hash_table_lookup(table, &key);
    if (lane)
        return lane->index;
    if (process && g_hash_table_size(table) >= MAX_LANES)
        return find_lane(lanes, table, NULL, 0, table == lanes->queues ? "queue" : noun, NULL);
    json_object *object = json_object_new_object();
    ldc_json_add(object, "kind", ldc_json_string(table == lanes->queues ? "queue" : "thread"));
    ldc_json_add(object, "noun", ldc_json_string(noun));
    ldc_json_add(object, "process",
                 process ? json_object_new_uint64(ldc_lanes_process(lanes, process)) : NULL);
    ldc_json_add(object, "number", number == UINT64_MAX ? NULL : json_object_new_uint64(number));
    ldc_json_add(object, "device", ldc_json_string(device));
    lane = g_new(Lane, 1);
    *lane = (Lane){.index = lanes->lanes->len, .description = object};
    g_ptr_array_add(lanes->lanes, lane);
    g_hash_table_insert(table, g_memdup2(&key, sizeof key), lane);
    return lane->index;
}

guint ldc_lanes_thread(LdcLanes *lanes, const LdcProcess *process, uint32_t tid)
{
    return find_lane(lanes, lanes->threads, process, tid, "thread", NULL);
}

guint ldc_lanes_queue(LdcLanes *lanes, const LdcProcess *process, const LdcQueue *queue)
{
    return find_lane(lanes, lanes->queues, process, queue ? queue->number : UINT64_MAX,
                     queue ? ldc_object_noun(&queue->object) : "queue",
                     queue && queue->device ? queue->device->name : NULL);
}

int64_t ldc_lanes_time(LdcLanes *lanes, int64_t time)
{
    if (!lanes->has_origin)
        lanes->origin = time;
    lanes->has_origin = true;
    return (int64_t)((uint64_t)time - (uint64_t)lanes->origin);
}

void ldc_lanes_sum(LdcLanes *lanes, guint index, int64_t begin)
{
    Lane *lane = lanes->lanes->pdata[index];
    begin = ldc_lanes_time(lanes, begin);
    if (!lane->bins) {
        lane->bins = g_new0(uint64_t, BINS);
        lane->from = begin;
        lane->width = FIRST_BIN_NS;
    }
    uint64_t offset = begin > lane->from ? (uint64_t)begin - (uint64_t)lane->from : 0;
    for (; offset / lane->width >= BINS; lane->width *= 2) {
        for (size_t i = 0; i < BINS; i++)
            lane->bins[i] = i < BINS / 2 ? lane->bins[2 * i] + lane->bins[2 * i + 1] : 0;
    }
    lane->bins[offset / lane->width]++;
}

static guint find_site(LdcLanes *lanes, const char *name, const LdcLocation *location)
{
    Pair key = {name, ldc_location_label(location)};
    void *index;
    if (g_hash_table_lookup_extended(lanes->site_indices, &key, NULL, &index))
        return GPOINTER_TO_UINT(index);
    json_object *object = json_object_new_object();
    ldc_json_add(object, "name", ldc_json_string(name));
    ldc_json_add(object, "site", ldc_json_string(key.second));
    guint site = ldc_table_add(&lanes->sites, object);
    g_hash_table_insert(lanes->site_indices, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(site));
    return site;
}

void ldc_lanes_add_call(LdcLanes *lanes, guint thread, const LdcFunction *function,
                        const LdcLocation *location, int64_t begin, int64_t duration)
{
    Lane *lane = lanes->lanes->pdata[thread];
    if (duration < 0 && lane->is_timed)
        return;
    // With --timing each call is reported twice, at its start and then with its duration. That is
    // known only at the thread's first duration.
    if (duration >= 0 && !lane->is_timed)
        g_clear_pointer(&lane->bins, g_free);
    lane->is_timed = duration >= 0;
    if (lanes->calls->len >= MAX_CALLS) {
        ldc_lanes_sum(lanes, thread, begin);
        return;
    }
    Call call = {thread, find_site(lanes, function->name, location), ldc_lanes_time(lanes, begin),
                 duration};
    g_array_append_val(lanes->calls, call);
}

void ldc_lanes_add_task(LdcLanes *lanes, const LdcStretch *stretch)
{
    guint thread = ldc_lanes_thread(lanes, stretch->process, stretch->tid);
    if (lanes->tasks->len >= MAX_TASKS) {
        ldc_lanes_sum(lanes, thread, stretch->begin);
        return;
    }
    Task task = {{thread, find_site(lanes, stretch->construct->title, stretch->construct->location),
                  ldc_lanes_time(lanes, stretch->begin),
                  (int64_t)((uint64_t)stretch->end - (uint64_t)stretch->begin)},
                 stretch->task};
    g_array_append_val(lanes->tasks, task);
}

static json_object *sums_to_json(const Lane *lane)
{
    if (!lane->bins)
        return NULL;
    json_object *object = json_object_new_object(), *counts = json_object_new_array();
    size_t used = BINS;
    while (used && !lane->bins[used - 1])
        used--;
    for (size_t i = 0; i < used; i++)
        json_object_array_add(counts, json_object_new_uint64(lane->bins[i]));
    ldc_json_add(object, "from", json_object_new_int64(lane->from));
    ldc_json_add(object, "width", json_object_new_uint64(lane->width));
    ldc_json_add(object, "counts", counts);
    return object;
}

// Four numbers a call. A time is that since the call before, which takes fewer digits.
static void write_calls(const LdcLanes *lanes, FILE *stream)
{
    const char *comma = "";
    uint64_t last = 0;
    fputs(",\n\"calls\":[", stream);
    for (guint i = 0; i < lanes->calls->len; i++) {
        const Call *call = &g_array_index(lanes->calls, Call, i);
        if (call->duration < 0 && ((const Lane *)lanes->lanes->pdata[call->lane])->is_timed)
            continue;
        fprintf(stream, "%s%u,%u,%" PRId64 ",%" PRId64, comma, call->lane, call->site,
                (int64_t)((uint64_t)call->begin - last), call->duration);
        last = (uint64_t)call->begin;
        comma = ",";
    }
    fputc(']', stream);
}

// Five numbers a stretch: those of a call, and the task's.
static void write_tasks(const LdcLanes *lanes, FILE *stream)
{
    fputs(",\n\"tasks\":[", stream);
    for (guint i = 0; i < lanes->tasks->len; i++) {
        const Task *task = &g_array_index(lanes->tasks, Task, i);
        fprintf(stream, "%s%u,%u,%" PRId64 ",%" PRId64 ",%" PRIu64, i ? "," : "", task->span.lane,
                task->span.site, task->span.begin, task->span.duration, task->number);
    }
    fputc(']', stream);
}

// A process may learn its rank long after its first call.
static json_object *processes_to_json(const LdcLanes *lanes)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < lanes->processes->len; i++) {
        const LdcProcess *process = lanes->processes->pdata[i];
        json_object *object = json_object_new_object();
        ldc_json_add(object, "pid", json_object_new_uint64(process->pid));
        ldc_json_add(object, "rank", process->rank < 0 ? NULL : json_object_new_int(process->rank));
        ldc_json_add(object, "program", ldc_json_string(process->program));
        json_object_array_add(array, object);
    }
    return array;
}

void ldc_lanes_write(const LdcLanes *lanes, FILE *stream)
{
    json_object *array = json_object_new_array();
    for (guint i = 0; i < lanes->lanes->len; i++) {
        const Lane *lane = lanes->lanes->pdata[i];
        ldc_json_add(lane->description, "sums", sums_to_json(lane));
        json_object_array_add(array, json_object_get(lane->description));
    }
    ldc_page_write_member(stream, "lanes", array);
    ldc_page_write_member(stream, "processes", processes_to_json(lanes));
    ldc_table_write(&lanes->sites, stream, "sites");
    write_calls(lanes, stream);
    write_tasks(lanes, stream);
}

void ldc_lanes_add_caveat(const LdcLanes *lanes, GPtrArray *caveats)
{
    uint64_t counted = 0;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, lanes->threads);
    for (const Lane *lane; g_hash_table_iter_next(&threads, NULL, (void **)&lane);) {
        for (size_t i = 0; lane->bins && i < BINS; i++)
            counted += lane->bins[i];
    }
    if (counted)
        g_ptr_array_add(caveats, g_strdup_printf("the timeline only counts the last %" PRIu64
                                                 " calls%s, as grey bars",
                                                 counted, lanes->tasks->len ? " and tasks" : ""));
}
