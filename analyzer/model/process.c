// The tables of one process.
#include "analyzer/model/process.h"

void ldc_open_call_clear(LdcOpenCall *call)
{
    ldc_command_drop(call->command);
    if (call->waits)
        g_array_unref(call->waits);
    *call = (LdcOpenCall){0};
}

static void thread_free(void *data)
{
    LdcThread *thread = data;
    for (size_t i = 0; i < LDC_MAX_CALL_DEPTH; i++)
        ldc_open_call_clear(&thread->calls[i]);
    g_ptr_array_unref(thread->in_flight);
    g_free(thread);
}

LdcThread *ldc_process_thread(LdcProcess *process, uint64_t tid)
{
    if (process->thread && process->thread->tid == tid)
        return process->thread;
    LdcThread *thread = g_hash_table_lookup(process->threads, LDC_KEY(tid));
    if (!thread) {
        thread = g_new0(LdcThread, 1);
        thread->tid = tid;
        thread->in_flight = g_ptr_array_new();
        g_hash_table_insert(process->threads, LDC_KEY(tid), thread);
    }
    return thread;
}

// Retiring breaks the cycle of references between a storage and its commands.
static void discard_object(void *object)
{
    ldc_object_retire(object);
    ldc_object_drop(object);
}

static int compare_addresses(const void *left, const void *right)
{
    return (left > right) - (left < right);
}

static int compare_keys(const void *left, const void *right, void *unused)
{
    (void)unused;
    return compare_addresses(left, right);
}

LdcProcess *ldc_process_new(const LdcModelCommon *common, uint64_t pid)
{
    LdcProcess *process = g_new(LdcProcess, 1);
    *process = (LdcProcess){
        .common = common,
        .pid = pid,
        .rank = -1,
        .program = "",
        .sites = g_hash_table_new(NULL, NULL),
        .former_sites = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_queue_free),
        .launch_counts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .host_functions = g_hash_table_new_full(NULL, NULL, NULL, ldc_object_drop),
        .unseen_gates = g_hash_table_new(NULL, NULL),
        .devices = g_hash_table_new_full(NULL, NULL, NULL, ldc_device_unref),
        .builds = g_hash_table_new_full(NULL, NULL, NULL, ldc_build_unref),
        .storages = g_hash_table_new(NULL, NULL),
        .host_backed = g_hash_table_new(NULL, NULL),
        .objects = g_hash_table_new_full(NULL, NULL, NULL, discard_object),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
        .shared_memory = g_tree_new(compare_addresses),
        .blocks = g_tree_new_full(compare_keys, NULL, NULL, discard_object),
        .gated = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
    };
    return process;
}

void ldc_process_close(LdcProcess *process)
{
    LDC_NOTIFY(process, process_ended, process);

    ldc_states_clear(&process->states);
    ldc_downloads_clear(&process->downloads);
    g_queue_clear_full(&process->released, ldc_object_drop);
    g_clear_pointer(&process->shared_memory, g_tree_unref);
    g_clear_pointer(&process->blocks, g_tree_unref);
    GHashTable **tables[] = {
        &process->gated,        &process->threads,       &process->objects,
        &process->storages,     &process->builds,        &process->devices,
        &process->sites,        &process->host_backed,   &process->former_sites,
        &process->unseen_gates, &process->launch_counts, &process->host_functions};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(g_steal_pointer(tables[i]));
    process->thread = NULL;
}

void ldc_process_add_site(LdcProcess *process, const LdcRecord *record)
{
    LdcAddress address = {record->as.module_site.module, record->as.module_site.build_id,
                          record->as.module_site.offset};
    g_hash_table_insert(process->sites, LDC_KEY(record->as.module_site.address),
                        (void *)ldc_locations_site(process->common->locations, &address));
}

void ldc_process_add_line(LdcProcess *process, const LdcRecord *record)
{
    LdcFrame frame = {.file = record->as.script_line.file,
                      .line = (unsigned)MIN(record->as.script_line.line, G_MAXINT),
                      .function = record->as.script_line.name};
    g_hash_table_insert(process->sites, LDC_KEY(record->as.script_line.address),
                        (void *)ldc_locations_line(process->common->locations, &frame));
}

void ldc_process_add_stack(LdcProcess *process, const LdcRecord *record)
{
    LdcWords frames = record->as.backtrace.frames;
    const LdcLocation *location = NULL;
    for (size_t i = 0; i < MIN(frames.count, LDC_MAX_FRAMES); i++) {
        const LdcLocation *site = g_hash_table_lookup(process->sites, LDC_KEY(frames.items[i]));
        location = location ? ldc_location_called_from(location, site) : site;
    }
    g_hash_table_insert(process->sites, LDC_KEY(record->as.backtrace.address),
                        (void *)ldc_location_as_stack(location));
}

void ldc_process_unload_site(LdcProcess *process, const LdcRecord *record)
{
    void *address = LDC_KEY(record->as.module_site.address);
    GQueue *former = g_hash_table_lookup(process->former_sites, address);
    if (!former)
        g_hash_table_insert(process->former_sites, address, former = g_queue_new());
    g_queue_push_tail(former, g_hash_table_lookup(process->sites, address));
    g_hash_table_remove(process->sites, address);
}

void ldc_process_drop_former_site(LdcProcess *process, const LdcRecord *record)
{
    void *address = LDC_KEY(record->as.module_site.address);
    GQueue *former = g_hash_table_lookup(process->former_sites, address);
    g_queue_pop_head(former);
    if (g_queue_is_empty(former))
        g_hash_table_remove(process->former_sites, address);
}

const LdcLocation *ldc_process_locate(const LdcProcess *process, uint64_t site)
{
    GQueue *former = g_hash_table_size(process->former_sites)
                         ? g_hash_table_lookup(process->former_sites, LDC_KEY(site))
                         : NULL;
    return former ? g_queue_peek_head(former) : g_hash_table_lookup(process->sites, LDC_KEY(site));
}

void ldc_process_forget(LdcProcess *process)
{
    process->order_epoch++;
    process->contents_epoch++;
    process->handle_epoch++;
}

void ldc_process_distrust(LdcProcess *process)
{
    process->trust_epoch++;
    ldc_process_forget(process);
}

// Takes the object out of the tables that hold live objects only.
static void withdraw(LdcProcess *process, LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY && !object->is_retired) {
        const LdcMemory *memory = (const LdcMemory *)object;
        void *number = LDC_KEY(memory->storage->number);
        // Commands may have changed the host's bytes, and those under way still may.
        if (memory->flags & LDC_MEMORY_USE_HOST &&
            g_hash_table_remove(process->host_backed, memory))
            ldc_downloads_add(&process->downloads,
                              (LdcRange){memory->host, memory->host + ldc_memory_size(memory)},
                              &(LdcStamp){0});
        if (memory->kind == LDC_MEMORY_SVM)
            g_tree_remove(process->shared_memory, LDC_KEY(object->handle));
        if (memory->storage->views == 1 &&
            g_hash_table_lookup(process->storages, number) == memory->storage)
            g_hash_table_remove(process->storages, number);
    }
    ldc_object_retire(object);
}

void ldc_process_add(LdcProcess *process, LdcObject *object)
{
    LdcObject *old = g_hash_table_lookup(process->objects, LDC_KEY(object->handle));
    if (old)
        withdraw(process, old);
    object->trust_epoch = process->trust_epoch;
    object->serial = process->objects_made++;
    object->made_at = process->calls;
    object->scope = ldc_scopes_current(process);
    g_hash_table_insert(process->objects, LDC_KEY(object->handle), object);
    if (object->kind == LDC_OBJECT_MEMORY) {
        const LdcMemory *memory = (const LdcMemory *)object;
        if (memory->flags & LDC_MEMORY_USE_HOST)
            g_hash_table_add(process->host_backed, object);
        if (memory->kind == LDC_MEMORY_SVM)
            g_tree_insert(process->shared_memory, LDC_KEY(object->handle), object);
    }
    LDC_NOTIFY(process, object_made, process, object);
}

void *ldc_process_find(const LdcProcess *process, uint64_t handle, LdcObjectKind kind)
{
    LdcObject *object = g_hash_table_lookup(process->objects, LDC_KEY(handle));
    return object && object->kind == kind ? object : NULL;
}

static int compare_serials(const void *left, const void *right)
{
    uint64_t a = (*(LdcObject *const *)left)->serial, b = (*(LdcObject *const *)right)->serial;
    return (a > b) - (a < b);
}

GPtrArray *ldc_process_list_live(const LdcProcess *process)
{
    GPtrArray *live = g_ptr_array_new();
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, process->objects);
    for (void *object; g_hash_table_iter_next(&objects, NULL, &object);) {
        if (!((const LdcObject *)object)->is_retired)
            g_ptr_array_add(live, object);
    }
    g_ptr_array_sort(live, compare_serials);
    return live;
}

bool ldc_process_is_released(const LdcProcess *process, const LdcObject *object)
{
    return !ldc_object_is_referenced(object) && !object->is_lent && !object->callbacks &&
           object->trust_epoch == process->trust_epoch &&
           object->handle_epoch == process->handle_epoch;
}

LdcMemory *ldc_node_find_freed(const LdcProcess *process, const LdcListNode *node, uint64_t address)
{
    for (guint i = 0; node->memories && i < node->memories->len; i++) {
        LdcMemory *memory = node->memories->pdata[i];
        if (!memory->object.is_retired ||
            address - memory->object.handle >= ldc_memory_size(memory) ||
            !ldc_process_is_released(process, &memory->object))
            continue;
        const LdcMemory *next =
            memory->segment ? ldc_process_find_block(process, memory->object.handle)
                            : ldc_process_find(process, memory->object.handle, LDC_OBJECT_MEMORY);
        bool is_remade = next && !next->object.is_retired &&
                         next->object.created == memory->object.created &&
                         ldc_memory_size(next) == ldc_memory_size(memory);
        return is_remade ? NULL : memory;
    }
    return NULL;
}

void *ldc_process_use(const LdcCall *call, uint64_t handle, LdcObjectKind kind)
{
    const LdcListNode *node = kind == LDC_OBJECT_MEMORY && call->record ? call->record->node : NULL;
    LdcMemory *freed = node ? ldc_node_find_freed(call->process, node, handle) : NULL;
    // A segment's first block has the same address.
    LdcObject *object =
        freed && !freed->segment ? &freed->object : ldc_process_find(call->process, handle, kind);
    if (object)
        object->used_at = call->process->calls;
    if (kind == LDC_OBJECT_PROGRAM)
        call->process->thread->program = handle;
    if (!object || !object->is_retired)
        return object;
    // A restated argument is no call.
    if (call->function && ldc_process_is_released(call->process, object))
        LDC_NOTIFY(call->process, released_used, call, object);
    return NULL;
}

static void end_life(const LdcCall *call, LdcObject *object)
{
    LdcProcess *process = call->process;
    object->handle_epoch = process->handle_epoch;
    LDC_NOTIFY(process, object_released, call, object);
    withdraw(process, object);

    g_queue_push_tail(&process->released, ldc_object_hold(object));
    if (process->released.length > LDC_MAX_RELEASED) {
        LdcObject *oldest = g_queue_pop_head(&process->released);
        if (g_hash_table_lookup(process->objects, LDC_KEY(oldest->handle)) == oldest)
            g_hash_table_remove(process->objects, LDC_KEY(oldest->handle));
        ldc_object_drop(oldest);
    }
}

static void release_kept(const LdcCall *call, LdcList *list)
{
    for (guint i = 0; i < list->nodes->len; i++) {
        LdcListNode *node = &g_array_index(list->nodes, LdcListNode, i);
        for (size_t j = 0; j < G_N_ELEMENTS(node->kept); j++) {
            LdcObject *object = g_steal_pointer(&node->kept[j]);
            if (object && --object->list_holds == 0 && !object->references && !object->is_retired)
                end_life(call, object);
            ldc_object_drop(object);
        }
    }
}

void ldc_process_release(const LdcCall *call, LdcObject *object)
{
    if (!object->references) {
        LDC_NOTIFY(call->process, released_used, call, object);
        return;
    }
    object->references--;
    object->released = object->references ? NULL : call->location;
    if (ldc_object_is_referenced(object))
        return;
    if (object->kind == LDC_OBJECT_LIST)
        release_kept(call, (LdcList *)object);
    end_life(call, object);
}

// Of those in the tree that overlap the range, the last; or NULL.
static LdcMemory *find_overlapping(GTree *tree, uint64_t begin, uint64_t end)
{
    GTreeNode *above = g_tree_lower_bound(tree, LDC_KEY(end));
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(tree);
    LdcMemory *memory = node && begin < end ? g_tree_node_value(node) : NULL;
    return memory && begin - MIN(begin, memory->object.handle) < ldc_memory_size(memory) ? memory
                                                                                         : NULL;
}

LdcMemory *ldc_process_find_shared(const LdcProcess *process, uint64_t address)
{
    return find_overlapping(process->shared_memory, address, address + 1);
}

LdcMemory *ldc_process_find_block(const LdcProcess *process, uint64_t address)
{
    return find_overlapping(process->blocks, address, address + 1);
}

void ldc_process_displace(LdcProcess *process, uint64_t begin, uint64_t end)
{
    for (LdcMemory *memory; (memory = find_overlapping(process->shared_memory, begin, end));)
        withdraw(process, &memory->object);
}

void ldc_process_displace_blocks(LdcProcess *process, uint64_t begin, uint64_t end, bool keeps_live)
{
    for (const LdcMemory *block; (block = find_overlapping(process->blocks, begin, end));) {
        end = block->object.handle;
        if (!keeps_live || block->object.is_retired)
            g_tree_remove(process->blocks, LDC_KEY(end));
    }
}

LdcRangeSet *ldc_process_written(const LdcProcess *process, const LdcMemory *memory)
{
    LdcStorage *storage = memory->storage;
    // Memory that the program maps may be mapped twice, but a pool does that only when it shares
    // it.
    const LdcMemory *segment = memory->segment;
    if (segment && (segment->is_remappable ? process->has_exports : segment->storage->is_untracked))
        return NULL;
    bool is_followed = !storage->is_untracked &&
                       storage->contents_epoch == process->contents_epoch &&
                       !(memory->kind == LDC_MEMORY_SVM && process->has_indirect_access);
    return is_followed ? &storage->written : NULL;
}
