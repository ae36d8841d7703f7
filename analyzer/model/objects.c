// The memory and the names of objects.
#include "analyzer/model/objects.h"

#include "analyzer/model/api.h"

#include <inttypes.h>
#include <string.h>

static void retire_queue(LdcObject *object)
{
    ldc_timeline_clear(&((LdcQueue *)object)->timeline);
}

static void clear_queue(LdcObject *object)
{
    ldc_device_unref(((LdcQueue *)object)->device);
}

static void retire_event(LdcObject *object)
{
    // A callback may yet tell that it is complete.
    LdcEvent *event = (LdcEvent *)object;
    if (ldc_stamp_is_complete(&event->stamp))
        ldc_stamp_clear(&event->stamp);
}

static void clear_event(LdcObject *object)
{
    ldc_stamp_clear(&((LdcEvent *)object)->stamp);
}

// A storage's states hold commands, which hold its views. This breaks that cycle of references.
static void retire_memory(LdcObject *object)
{
    LdcStorage *storage = ((LdcMemory *)object)->storage;
    if (--storage->views == 0)
        ldc_states_clear(&storage->states);
}

static void clear_memory(LdcObject *object)
{
    LdcStorage *storage = ((LdcMemory *)object)->storage;
    ldc_object_drop(((LdcMemory *)object)->segment);
    if (--storage->holds)
        return;
    ldc_states_clear(&storage->states);
    ldc_range_set_clear(&storage->written);
    ldc_build_unref(storage->element_owner);
    g_free(storage);
}

static void retire_kernel(LdcObject *object)
{
    LdcKernel *kernel = (LdcKernel *)object;
    for (size_t i = 0; i < kernel->argument_count; i++)
        ldc_binding_drop(kernel->bindings[i]);
    g_clear_pointer(&kernel->bindings, g_free);
    g_clear_pointer(&kernel->sizes, g_free);
    g_clear_pointer(&kernel->members, g_free);
    g_clear_pointer(&kernel->build, ldc_build_unref);
}

void ldc_node_clear(void *data)
{
    LdcListNode *node = data;
    g_clear_pointer(&node->work, ldc_record_free);
    g_clear_pointer(&node->operation, ldc_record_free);
    g_clear_pointer(&node->after, g_free);
    g_clear_pointer(&node->memories, g_ptr_array_unref);
    g_clear_pointer(&node->bindings, g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(node->kept); i++) {
        if (node->kept[i])
            node->kept[i]->list_holds--;
        g_clear_pointer(&node->kept[i], ldc_object_drop);
    }
}

static void clear_list(LdcObject *object)
{
    LdcList *list = (LdcList *)object;
    g_array_unref(list->nodes);
    ldc_timeline_clear(&list->timeline);
}

static const struct {
    const char *name, *indefinite;
    size_t size;
    void (*retire)(LdcObject *object), (*clear)(LdcObject *object);
} classes[] = {
    [LDC_OBJECT_CONTEXT] = {"context", "a context", sizeof(LdcObject), NULL, NULL},
    [LDC_OBJECT_QUEUE] = {"queue", NULL, sizeof(LdcQueue), retire_queue, clear_queue},
    [LDC_OBJECT_MEMORY] = {"buffer", NULL, sizeof(LdcMemory), retire_memory, clear_memory},
    [LDC_OBJECT_PROGRAM] = {"program", "a program", sizeof(LdcObject), NULL, NULL},
    [LDC_OBJECT_KERNEL] = {"kernel", NULL, sizeof(LdcKernel), retire_kernel, NULL},
    [LDC_OBJECT_EVENT] = {"event", "an event", sizeof(LdcEvent), retire_event, clear_event},
    [LDC_OBJECT_SAMPLER] = {"sampler", "a sampler", sizeof(LdcObject), NULL, NULL},
    [LDC_OBJECT_LIST] = {"list", NULL, sizeof(LdcList), NULL, clear_list},
};

void *ldc_object_new(LdcObjectKind kind, uint64_t handle)
{
    LdcObject *object = g_malloc0(classes[kind].size);
    *object = (LdcObject){
        .holds = 1, .api = LDC_BASE_API, .kind = kind, .handle = handle, .references = 1};
    return object;
}

void *ldc_object_hold(void *object)
{
    if (object)
        ((LdcObject *)object)->holds++;
    return object;
}

void ldc_object_retire(LdcObject *object)
{
    bool was_retired = object->is_retired;
    object->is_retired = true;
    if (!was_retired && classes[object->kind].retire)
        classes[object->kind].retire(object);
}

void ldc_object_drop(void *data)
{
    LdcObject *object = data;
    if (!object || --object->holds)
        return;
    ldc_object_retire(object);
    if (classes[object->kind].clear)
        classes[object->kind].clear(object);
    g_free(object);
}

const char *ldc_object_kind_name(LdcObjectKind kind)
{
    return classes[kind].name;
}

const char *ldc_object_noun(const LdcObject *object)
{
    return object->kind == LDC_OBJECT_QUEUE  ? LDC_WORDING(object->api, queue)
           : object->kind == LDC_OBJECT_LIST ? LDC_WORDING(object->api, list)
                                             : classes[object->kind].name;
}

void ldc_memory_append_storage_name(GString *text, const LdcMemory *memory)
{
    const char *noun = memory->kind == LDC_MEMORY_IMAGE  ? "image"
                       : memory->kind == LDC_MEMORY_PIPE ? "pipe"
                                                         : "buffer";
    g_string_append_printf(text, "%s #%" PRIu64, noun, memory->storage->number);
}

void ldc_memory_append_name(GString *text, const LdcMemory *memory, uint64_t offset)
{
    ldc_memory_append_storage_name(text, memory);
    offset += memory->range.begin;
    if (offset || memory->kind == LDC_MEMORY_SUB_BUFFER)
        g_string_append_printf(text, "+%" PRIu64 "b", offset);
}

void ldc_object_append_name(GString *text, const LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY)
        ldc_memory_append_name(text, (const LdcMemory *)object, 0);
    else if (object->kind == LDC_OBJECT_KERNEL)
        g_string_append_printf(text, "kernel '%s'", ((const LdcKernel *)object)->name);
    else if (!classes[object->kind].indefinite)
        g_string_append_printf(text, "a %s", ldc_object_noun(object));
    else
        g_string_append(text, classes[object->kind].indefinite);
}

LdcBinding *ldc_binding_new(LdcArgumentKind kind, uint64_t size, LdcWords value)
{
    bool has_bytes = kind == LDC_ARGUMENT_BYTES || kind == LDC_ARGUMENT_SVM;
    if (kind == LDC_ARGUMENT_UNSET || (has_bytes && (size == 0 || size > 8 * value.count))) {
        kind = LDC_ARGUMENT_UNKNOWN;
        has_bytes = false;
    }
    LdcBinding *binding = g_malloc(sizeof *binding + (has_bytes ? size : 0));
    *binding = (LdcBinding){.holds = 1, .kind = kind, .size = size};
    if (has_bytes)
        memcpy(binding->bytes, value.items, size);
    return binding;
}

LdcBinding *ldc_binding_hold(LdcBinding *binding)
{
    if (binding)
        binding->holds++;
    return binding;
}

void ldc_binding_drop(LdcBinding *binding)
{
    if (binding && --binding->holds == 0) {
        ldc_object_drop(binding->object);
        g_free(binding);
    }
}
