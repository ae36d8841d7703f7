// Makes the model's objects.
#include "analyzer/model/handlers/descriptions.h"

#include "analyzer/model/handlers/launches.h"

// Returns NULL where the record restates an object that is known already.
static void *new_object(LdcProcess *process, const LdcRecord *record, LdcObjectKind kind)
{
    const LdcObject *known = ldc_process_find(process, record->as.object.handle, kind);
    if (!record->as.object.handle || !record->as.object.references ||
        (record->as.object.restated && ldc_process_trusts(process, known) && !known->is_retired))
        return NULL;
    LdcObject *object = ldc_object_new(kind, record->as.object.handle);
    const LdcOpenCall *call = ldc_thread_call(process->thread);
    object->references = record->as.object.references;
    object->is_restated = record->as.object.restated;
    object->created = !object->is_restated && call->site == record->site
                          ? call->location
                          : ldc_process_locate(process, record->site);
    const LdcFunction *maker = process->thread->last.function;
    if (maker && !object->is_restated && call->site == record->site) {
        object->origin = maker->role;
        object->api = maker->api;
    }
    return object;
}

void ldc_take_object(LdcProcess *process, const LdcRecord *record)
{
    LdcObjectKind kind = (LdcObjectKind)record->as.object.kind;
    bool is_user_event = kind == LDC_OBJECT_USER_EVENT;
    if (is_user_event)
        kind = LDC_OBJECT_EVENT;
    bool is_plain = kind == LDC_OBJECT_CONTEXT || kind == LDC_OBJECT_PROGRAM ||
                    kind == LDC_OBJECT_EVENT || kind == LDC_OBJECT_SAMPLER ||
                    kind == LDC_OBJECT_LIST;
    LdcObject *object = is_plain ? new_object(process, record, kind) : NULL;
    if (!object)
        return;
    if (is_user_event) {
        LdcEvent *event = (LdcEvent *)object;
        event->is_user = true;
        event->is_placed = !object->is_restated;
        if (event->is_placed)
            event->stamp = ldc_stamp_new_gate();
    } else if (kind == LDC_OBJECT_EVENT && object->api->has_reusable_events) {
        ((LdcEvent *)object)->is_placed = true; // until it is recorded, it stands for no command
    } else if (kind == LDC_OBJECT_LIST) {
        LdcList *list = (LdcList *)object;
        list->nodes = g_array_new(FALSE, TRUE, sizeof(LdcListNode));
        g_array_set_clear_func(list->nodes, ldc_node_clear);
        ldc_timeline_init(&list->timeline, false);
        // An update describes the list anew, and its next run still follows the earlier ones.
        LdcList *former = ldc_process_find(process, object->handle, kind);
        if (former && !former->object.is_retired) {
            LdcTimeline fresh = list->timeline;
            list->timeline = former->timeline;
            former->timeline = fresh;
        }
    }
    ldc_process_add(process, object);
}

void ldc_take_queue(LdcProcess *process, const LdcRecord *record)
{
    bool in_order = !(record->as.object.properties & LDC_QUEUE_OUT_OF_ORDER);
    LdcQueue *queue = ldc_process_find(process, record->as.object.handle, LDC_OBJECT_QUEUE);
    // OpenCL 1.0 can change a queue's order, and then waits for its commands.
    if (record->as.object.restated && queue && queue->timeline.lane &&
        queue->timeline.in_order != in_order) {
        ldc_timeline_clear(&queue->timeline);
        ldc_timeline_init(&queue->timeline, in_order);
        process->order_epoch++;
    }
    if (!(queue = new_object(process, record, LDC_OBJECT_QUEUE)))
        return;
    queue->number = process->queues++;
    queue->context = record->as.object.context;
    queue->device =
        ldc_device_ref(g_hash_table_lookup(process->devices, LDC_KEY(record->as.object.device)));
    queue->properties = record->as.object.properties;
    queue->object.api = ldc_api_of_device(queue->device);
    ldc_timeline_init(&queue->timeline, in_order);
    ldc_process_add(process, &queue->object);
}

static LdcStorage *join_storage(LdcProcess *process, uint64_t number)
{
    LdcStorage *storage = g_hash_table_lookup(process->storages, LDC_KEY(number));
    if (!storage) {
        storage = g_new0(LdcStorage, 1);
        storage->number = number;
        storage->contents_epoch = process->contents_epoch;
        g_hash_table_insert(process->storages, LDC_KEY(number), storage);
    }
    storage->holds++;
    storage->views++;
    return storage;
}

// A buffer that is made on shared virtual memory has a storage of its own, so writes through it are
// not seen in the shared memory. Those bytes are marked as written at once.
static void cover_shared_bytes(const LdcProcess *process, const LdcMemory *memory)
{
    const LdcMemory *shared =
        memory->flags & LDC_MEMORY_USE_HOST ? ldc_process_find_shared(process, memory->host) : NULL;
    if (!shared)
        return;
    uint64_t begin = memory->host - shared->object.handle;
    // An image's pitches are not known.
    uint64_t end = memory->kind == LDC_MEMORY_IMAGE ? UINT64_MAX : begin + ldc_memory_size(memory);
    ldc_range_set_add(&shared->storage->written, (LdcRange){begin, MIN(end, shared->range.end)});
    shared->storage->is_used = true;
}

void ldc_take_memory(LdcProcess *process, const LdcRecord *record)
{
    uint64_t origin = record->as.object.origin, size = record->as.object.size;
    // No device has that much memory, and below it no sum of offsets overflows.
    const uint64_t largest = UINT64_C(1) << 61;
    LdcMemory *memory =
        origin < largest && size < largest ? new_object(process, record, LDC_OBJECT_MEMORY) : NULL;
    if (!memory)
        return;
    LdcWords image = record->as.object.image;
    memory->kind = (LdcMemoryKind)record->as.object.kind;
    memory->range = (LdcRange){origin, origin + size};
    memory->flags = record->as.object.flags;
    memory->host = record->as.object.host;
    memory->image = (LdcImage){{ldc_word(image, 0), ldc_word(image, 1), ldc_word(image, 2)},
                               ldc_word(image, 3),
                               ldc_word(image, 4),
                               ldc_word(image, 5)};
    LdcStorage *storage = memory->storage = join_storage(process, record->as.object.number);
    storage->is_untracked |= record->as.object.foreign || memory->flags & LDC_MEMORY_FINE_GRAIN;
    memory->object.api = ldc_api_of_memory(memory->flags);
    if (memory->object.api->describe_memory)
        memory->object.api->describe_memory(process, memory, record);

    // The parent of a view may have been made, and written, in a gap.
    bool may_be_view = memory->kind == LDC_MEMORY_SUB_BUFFER || memory->kind == LDC_MEMORY_IMAGE;
    bool is_orphan =
        may_be_view && storage->views == 1 && (process->has_gaps || !process->has_start);
    if (memory->object.is_restated || is_orphan ||
        memory->flags & (LDC_MEMORY_COPY_HOST | LDC_MEMORY_USE_HOST))
        ldc_range_set_add(&storage->written, memory->range);
    storage->is_used |= memory->object.is_restated || is_orphan;
    cover_shared_bytes(process, memory);
    ldc_process_add(process, &memory->object);
    g_autoptr(GBytes) contents = ldc_record_copy_sample(record);
    if (!memory->object.is_restated)
        LDC_NOTIFY(process, memory_made, process, memory, contents);
}

// No record links a program to its build, so it gets the hash of its first kernel's source.
static void hash_code(const LdcProcess *process, LdcKernel *kernel)
{
    LdcObject *program = ldc_process_find(process, process->thread->program, LDC_OBJECT_PROGRAM);
    if (!program || kernel->object.is_restated)
        return;
    const char *source = kernel->build ? ldc_build_text(kernel->build, LDC_TEXT_SOURCE) : "";
    if (!program->code_hash && *source)
        program->code_hash =
            31 * g_str_hash(source) + g_str_hash(ldc_build_text(kernel->build, LDC_TEXT_OPTIONS));
    kernel->object.code_hash =
        31 * g_str_hash(kernel->name) +
        (program->code_hash ? program->code_hash : (uint32_t)program->serial);
}

void ldc_take_kernel(LdcProcess *process, const LdcRecord *record)
{
    size_t count = record->as.object.argument_count;
    LdcKernel *kernel =
        count <= LDC_MAX_ARGUMENTS ? new_object(process, record, LDC_OBJECT_KERNEL) : NULL;
    if (!kernel)
        return;
    kernel->name = g_intern_string(record->as.object.name);
    kernel->build =
        ldc_build_ref(g_hash_table_lookup(process->builds, LDC_KEY(record->as.object.build)));
    if (!(kernel->launches = g_hash_table_lookup(process->launch_counts, kernel->name)))
        g_hash_table_insert(process->launch_counts, (void *)kernel->name,
                            kernel->launches = g_new0(uint64_t, 1));
    kernel->argument_count = count;
    kernel->bindings = g_new0(LdcBinding *, count);
    hash_code(process, kernel);

    const LdcKernel *original =
        ldc_process_find(process, record->as.object.original, LDC_OBJECT_KERNEL);
    if (ldc_process_trusts(process, original) && original->bindings &&
        ldc_kernel_declared(original) == count) {
        for (size_t i = 0; i < count; i++) {
            if ((kernel->bindings[i] = ldc_binding_hold(original->bindings[i])))
                kernel->bindings[i]->is_launched =
                    true; // so that setting it anew is no arg-set-twice
        }
    } else if (record->as.object.original) {
        ldc_kernel_forget_arguments(kernel);
    }
    ldc_process_add(process, &kernel->object);
}

void ldc_take_lent(LdcProcess *process, const LdcRecord *record)
{
    LdcObject *object = g_hash_table_lookup(process->objects, LDC_KEY(record->as.reference.handle));
    if (object)
        object->is_lent = true;
}

void ldc_take_device(LdcProcess *process, const LdcRecord *record)
{
    g_hash_table_insert(process->devices, LDC_KEY(record->as.device.handle),
                        ldc_device_new(record));
}

void ldc_take_build(LdcProcess *process, const LdcRecord *record)
{
    void *number = LDC_KEY(record->as.build.number);
    const LdcBuild *known = g_hash_table_lookup(process->builds, number);
    if (known && ldc_build_is_whole(known))
        return;
    LdcDevice *device = g_hash_table_lookup(process->devices, LDC_KEY(record->as.build.device));
    g_hash_table_insert(process->builds, number,
                        ldc_build_new(record, ldc_process_locate(process, record->site), device,
                                      process->common->compiler));
}

void ldc_take_text(LdcProcess *process, const LdcRecord *record)
{
    LdcBuild *build = g_hash_table_lookup(process->builds, LDC_KEY(record->as.text.build));
    if (build && (record->as.text.role == LDC_TEXT_LOG || !ldc_build_is_whole(build)))
        ldc_build_add_text(build, record);
}

void ldc_take_build_failed(LdcProcess *process, const LdcRecord *record)
{
    const LdcBuild *build = g_hash_table_lookup(process->builds, LDC_KEY(record->as.build.number));
    if (build)
        LDC_NOTIFY(process, build_failed, process, record->time, build);
}

void ldc_take_build_dropped(LdcProcess *process, const LdcRecord *record)
{
    g_hash_table_remove(process->builds, LDC_KEY(record->as.build.number));
}
