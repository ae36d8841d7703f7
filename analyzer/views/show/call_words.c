// The arguments of each kind of call record, decoded.
#include "analyzer/views/show/call_words.h"

#include "analyzer/model/handlers/launches.h"
#include "analyzer/model/handlers/transfers.h"
#include "analyzer/model/text.h"
#include "analyzer/values/print.h"

#include <inttypes.h>

enum { MAX_LISTED = 16 };

typedef struct {
    GString *out;
    const LdcCall *call;
    bool has_arguments;
} Line;

void ldc_append_object(GString *out, const LdcObject *object)
{
    if (object->kind == LDC_OBJECT_QUEUE)
        g_string_append_printf(out, "%s #%" PRIu64, ldc_object_noun(object),
                               ((const LdcQueue *)object)->number);
    else if (object->kind == LDC_OBJECT_MEMORY || object->kind == LDC_OBJECT_KERNEL)
        ldc_object_append_name(out, object);
    else
        g_string_append_printf(out, "%s 0x%" PRIx64, ldc_object_kind_name(object->kind),
                               object->handle);
}

// Begins an argument. `name` is NULL where its value says what it is.
static GString *begin(Line *line, const char *name)
{
    g_string_append(line->out, line->has_arguments ? ", " : "");
    line->has_arguments = true;
    return name ? g_string_append_c(g_string_append(line->out, name), '=') : line->out;
}

static void append_address(GString *out, uint64_t address)
{
    g_string_append_printf(out, address ? "0x%" PRIx64 : "NULL", address);
}

static void append_handle(GString *out, const LdcProcess *process, uint64_t handle)
{
    const LdcObject *object = g_hash_table_lookup(process->objects, LDC_KEY(handle));
    if (object)
        ldc_append_object(out, object);
    else
        append_address(out, handle);
}

static void add_handle(Line *line, const char *name, uint64_t handle)
{
    append_handle(begin(line, name), line->call->process, handle);
}

static void add_number(Line *line, const char *name, uint64_t number)
{
    g_string_append_printf(begin(line, name), "%" PRIu64, number);
}

static void add_list(Line *line, const char *name, LdcWords words, bool are_handles)
{
    if (!words.count)
        return;
    GString *out = begin(line, name);
    for (size_t i = 0; i < MIN(words.count, MAX_LISTED); i++) {
        g_string_append(out, i ? ", " : "[");
        if (are_handles)
            append_handle(out, line->call->process, words.items[i]);
        else
            g_string_append_printf(out, "%" PRIu64, words.items[i]);
    }
    g_string_append(out, words.count > MAX_LISTED ? ", ...]" : "]");
}

static LdcWords three_of(LdcWords words, size_t first)
{
    return first + 3 <= words.count ? (LdcWords){words.items + first, 3} : (LdcWords){0};
}

// A new string, or NULL for a plain number.
static char *name_value(const LdcApi *api, const char *type, uint64_t value)
{
    return api->name_value ? api->name_value(type, value) : NULL;
}

static void add_plain(Line *line, const LdcRecord *record)
{
    const LdcFunction *function = record->function;
    LdcWords words = record->as.call.arguments;
    size_t i = 0;
    for (; i < words.count && function->parameters[i].name; i++) {
        const LdcFunctionParameter *parameter = &function->parameters[i];
        if (parameter->kind <= LDC_OBJECT_SAMPLER) {
            add_handle(line, NULL, words.items[i]);
        } else if (parameter->kind == LDC_OBJECT_POINTER) {
            append_address(begin(line, parameter->name), words.items[i]);
        } else {
            g_autofree char *name = name_value(function->api, parameter->type, words.items[i]);
            if (name)
                g_string_append(begin(line, parameter->name), name);
            else
                add_number(line, parameter->name, words.items[i]);
        }
    }
    if (function->role == LDC_ROLE_SUB_BUFFER) {
        add_number(line, "origin", ldc_word(words, i));
        add_number(line, "size", ldc_word(words, i + 1));
    }
}

// How many of the words are arguments is unknown.
static void add_extension(Line *line, const LdcRecord *record)
{
    for (size_t i = 0; i < MIN(record->as.call.arguments.count, MAX_LISTED); i++)
        add_handle(line, NULL, record->as.call.arguments.items[i]);
    g_string_append(begin(line, NULL), "...");
}

static void add_reference(Line *line, const LdcRecord *record)
{
    add_handle(line, NULL, record->as.reference.handle);
}

static void add_creation(Line *line, const LdcRecord *record)
{
    ldc_append_memory_flags(begin(line, "flags"), record->as.object.flags);
    add_number(line, "size", record->as.object.size);
    append_address(begin(line, "host_ptr"), 0);
}

static void add_argument(Line *line, const LdcRecord *record)
{
    LdcKernel *kernel =
        ldc_process_find(line->call->process, record->as.argument.kernel, LDC_OBJECT_KERNEL);
    uint64_t index = record->as.argument.index, size = record->as.argument.size;
    LdcWords value = record->as.argument.value;
    const LdcParameter *parameter = NULL;
    if (kernel && !kernel->object.is_retired && index < kernel->argument_count) {
        ldc_kernel_analyze(kernel, line->call);
        parameter = kernel->parameters ? &kernel->parameters[index] : NULL;
    }
    add_handle(line, NULL, record->as.argument.kernel);
    add_number(line, "index", index);
    add_number(line, "size", size);
    GString *out = begin(line, parameter ? parameter->name : "value");
    bool is_value = parameter && parameter->kind == LDC_PARAMETER_VALUE;
    if (!size || size > 8 * value.count)
        g_string_append(out, record->as.argument.kind == LDC_ARGUMENT_NULL ? "NULL" : "?");
    else if (!is_value && size == sizeof(uint64_t))
        append_handle(out, line->call->process, value.items[0]);
    else
        ldc_append_values(
            out, &(LdcValues){is_value && parameter->type->size == size ? parameter->type : NULL,
                              (const uint8_t *)value.items, size, false});
}

static void add_launch(Line *line, const LdcRecord *record)
{
    add_handle(line, NULL, record->as.launch.kernel);
    add_list(line, "offset", record->as.launch.offset, false);
    add_list(line, "global", record->as.launch.global, false);
    add_list(line, "local", record->as.launch.local, false);
    if (record->as.launch.shared)
        add_number(line, "shared", record->as.launch.shared);
}

static void add_end(Line *line, const char *name, uint64_t handle, uint64_t offset, LdcWords origin)
{
    add_handle(line, name, handle ? handle : offset);
    if (handle && !origin.count)
        add_number(line, "offset", offset);
    add_list(line, "origin", origin, false);
}

static void add_transfer(Line *line, const LdcRecord *record)
{
    LdcWords shape = record->as.transfer.shape;
    if (record->as.transfer.kind != LDC_TRANSFER_FILL)
        add_end(line, "from", record->as.transfer.source, record->as.transfer.source_offset,
                three_of(shape, LDC_SHAPE_SOURCE));
    add_end(line, "to", record->as.transfer.target, record->as.transfer.target_offset,
            three_of(shape, LDC_SHAPE_TARGET));
    add_list(line, "region", three_of(shape, 0), false);
    if (!shape.count)
        add_number(line, "size", record->as.transfer.size);
}

static void add_map(Line *line, const LdcRecord *record)
{
    LdcWords shape = record->as.map.shape;
    add_end(line, NULL, record->as.map.memory, record->as.map.offset,
            three_of(shape, LDC_SHAPE_SOURCE));
    add_list(line, "region", three_of(shape, 0), false);
    if (!shape.count)
        add_number(line, "size", record->as.map.size);
    const LdcApi *api = record->function->api;
    g_autofree char *flags =
        name_value(api, LDC_WORDING(api, map_flags_type), record->as.map.flags);
    g_string_append(begin(line, "flags"), flags ? flags : "0");
}

static void add_unmap(Line *line, const LdcRecord *record)
{
    if (record->as.map.memory)
        add_handle(line, NULL, record->as.map.memory);
    append_address(begin(line, "mapped_ptr"), record->as.map.pointer);
}

static void add_command(Line *line, const LdcRecord *record)
{
    add_list(line, "objects", record->as.command.objects, true);
}

static void add_signal(Line *line, const LdcRecord *record)
{
    add_handle(line, NULL, record->as.notice.handle);
    GString *out = begin(line, "status");
    if (record->as.notice.status)
        g_string_append_printf(out, "%" PRId64, record->as.notice.status);
    else
        g_string_append(out, LDC_WORDING(record->function->api, complete_status));
}

static void add_mark(Line *line, const LdcRecord *record)
{
    GString *out = g_string_append_c(begin(line, NULL), '"');
    for (const char *next = record->as.call.name; *next; next++)
        if (*next == '"')
            g_string_append(out, "\\x22");
        else
            g_string_append_c(out, *next);
    g_string_append_c(out, '"');
}

void ldc_append_call(GString *out, const LdcCall *call)
{
    static void (*const adders[LDC_RECORD_KINDS])(Line *, const LdcRecord *) = {
        [LDC_RECORD_CALL] = add_plain,        [LDC_RECORD_EXTENSION] = add_extension,
        [LDC_RECORD_RETAIN] = add_reference,  [LDC_RECORD_RELEASE] = add_reference,
        [LDC_RECORD_ARGUMENT] = add_argument, [LDC_RECORD_LAUNCH] = add_launch,
        [LDC_RECORD_TRANSFER] = add_transfer, [LDC_RECORD_MAP] = add_map,
        [LDC_RECORD_UNMAP] = add_unmap,       [LDC_RECORD_COMMAND] = add_command,
        [LDC_RECORD_SIGNAL] = add_signal,     [LDC_RECORD_MEMORY] = add_creation,
        [LDC_RECORD_MARK] = add_mark,
    };
    const LdcRecord *record = call->record;
    Line line = {.out = out, .call = call};
    g_string_append(out, record->kind == LDC_RECORD_EXTENSION && call->function == record->function
                             ? record->as.call.name
                             : call->function->name);
    g_string_append_c(out, '(');
    if (record->queue)
        add_handle(&line, NULL, record->queue);
    if (adders[record->kind])
        adders[record->kind](&line, record);
    if (record->blocking)
        g_string_append(begin(&line, NULL), "blocking");
    add_list(&line, "after", record->waits, true);
    g_string_append_c(out, ')');
}
