// Makes parameters of OpenMP's variables, and follows what regions may have done to buffers.
#include "analyzer/apis/openmp/offload.h"

#include <string.h>

static const LdcType *find_number(const char *text)
{
#define NUMBER(type_kind, type_name, bytes)                                \
    {                                                                      \
        .kind = LDC_TYPE_##type_kind, .name = (type_name), .size = (bytes) \
    }
    static const LdcType types[] = {
        NUMBER(FLOAT, "float", 4),
        NUMBER(FLOAT, "double", 8),
        NUMBER(SIGNED, "char", 1),
        NUMBER(SIGNED, "short", 2),
        NUMBER(SIGNED, "int", 4),
        NUMBER(SIGNED, "long", 8),
        NUMBER(UNSIGNED, "unsigned", 4),
        NUMBER(UNSIGNED, "unsigned char", 1),
        NUMBER(UNSIGNED, "unsigned short", 2),
        NUMBER(UNSIGNED, "unsigned long", 8),
    };
#undef NUMBER
    g_autofree char *name = text ? g_strndup(text, strcspn(text, "*")) : NULL;
    for (size_t i = 0; name && i < G_N_ELEMENTS(types); i++) {
        if (g_str_equal(types[i].name, name))
            return &types[i];
    }
    return NULL;
}

// "grid.cells" for "grid.cells[0:n]".
static const char *name_variable(const char *expression)
{
    size_t length = strlen(expression);
    for (size_t at = length, depth = 0; at-- > 0 && (depth || expression[at] == ']');) {
        depth += expression[at] == ']';
        if (expression[at] == '[' && --depth == 0)
            length = at;
    }
    g_autofree char *name = g_strndup(expression, length);
    return g_intern_string(name);
}

static LdcParameter make_parameter(const LdcProcess *process, const LdcRecord *record)
{
    static const LdcType unknown = {.kind = LDC_TYPE_OPAQUE, .name = "void"};
    size_t count;
    const LdcStackFrame *frames =
        ldc_location_frames(ldc_process_locate(process, record->site), &count);
    const char *text = count ? frames[0].frame.type : NULL;
    const LdcType *type = find_number(text);
    bool is_pointer = type && g_str_has_suffix(text, "*"), by_value = record->as.variable.by_value;
    // What is mapped is then the pointer itself, and not what it points to.
    if (is_pointer && !by_value && record->as.variable.size)
        type = NULL;
    bool is_value = by_value && !is_pointer;
    g_autofree char *spelling = type ? g_strconcat(type->name, is_value ? "" : "*", NULL)
                                     : g_strdup(is_value ? "bytes" : "void*");
    g_autofree char *number = g_strdup_printf("#%u", (unsigned)record->as.variable.index);
    return (LdcParameter){
        .name = name_variable(*record->as.variable.name ? record->as.variable.name : number),
        .kind = is_value ? LDC_PARAMETER_VALUE : LDC_PARAMETER_GLOBAL,
        .spelling = g_intern_string(spelling),
        .type = type ? type : &unknown};
}

void ldc_take_variable(LdcProcess *process, const LdcRecord *record)
{
    uint64_t owner = record->as.variable.owner, index = record->as.variable.index;
    LdcKernel *kernel = ldc_process_find(process, owner, LDC_OBJECT_KERNEL);
    LdcParameter parameter = make_parameter(process, record);
    if (!kernel) {
        process->thread->variable.owner = owner;
        process->thread->variable.parameter = parameter;
        return;
    }
    if (kernel->object.is_retired || index >= kernel->argument_count)
        return;
    if (!kernel->build && !kernel->sizes) {
        kernel->build = ldc_build_new(&(LdcRecord){.as.build.origin = LDC_ORIGIN_UNKNOWN},
                                      kernel->object.created, NULL, process->common->compiler);
        kernel->variables = ldc_build_make_parameters(kernel->build, kernel->argument_count);
        kernel->sizes = g_new0(uint64_t, kernel->argument_count);
    }
    if (!kernel->variables || kernel->variables[index].name)
        return;
    kernel->variables[index] = parameter;
    kernel->sizes[index] =
        parameter.kind == LDC_PARAMETER_VALUE ? record->as.variable.size : sizeof(uint64_t);
}

void ldc_offload_adopt(LdcProcess *process, LdcMemory *memory)
{
    LdcThread *thread = process->thread;
    LdcStorage *storage = memory->storage;
    storage->regions = process->regions;
    if (thread->variable.owner == memory->object.handle) {
        storage->variable = thread->variable.parameter.name;
        if (thread->variable.parameter.type->size)
            storage->element = thread->variable.parameter.type;
    }
    thread->variable.owner = 0;
}

void ldc_offload_bind(const LdcCall *call, LdcKernel *kernel)
{
    LdcWords values = call->record->as.launch.values, memories = call->record->as.launch.memories;
    bool is_described = kernel->variables;
    for (size_t i = 0, pair = 0; i < kernel->argument_count; i++) {
        uint64_t word = ldc_word(values, i);
        is_described = is_described && kernel->variables[i].name;
        LdcBinding *binding =
            ldc_binding_new(LDC_ARGUMENT_BYTES, is_described ? kernel->sizes[i] : sizeof word,
                            (LdcWords){&word, i < values.count});
        binding->location = call->location;
        binding->trust = call->process->trust;
        if (pair + 1 < memories.count && memories.items[pair] == i) {
            LdcMemory *memory =
                ldc_process_find(call->process, memories.items[pair + 1], LDC_OBJECT_MEMORY);
            if (memory && !memory->object.is_retired &&
                word - memory->object.handle < ldc_memory_size(memory)) {
                ldc_offload_catch_up(call->process, memory);
                binding->object = ldc_object_hold(memory);
                binding->offset = word - memory->object.handle;
            }
            pair += 2;
        }
        ldc_binding_drop(kernel->bindings[i]);
        kernel->bindings[i] = binding;
    }
    kernel->parameters = is_described ? kernel->variables : NULL;
    kernel->unanalyzed = "the code of a target region is not analyzed";
}

void ldc_offload_catch_up(const LdcProcess *process, LdcMemory *memory)
{
    if (!memory || !(memory->flags & LDC_MEMORY_OPENMP) ||
        memory->flags & LDC_MEMORY_OUT_OF_REACH || memory->storage->regions == process->regions)
        return;
    LdcStorage *storage = memory->storage;
    storage->regions = process->regions;
    storage->is_used = true;
    ldc_range_set_add(&storage->written, memory->range);
    g_clear_pointer(&storage->last_command, ldc_command_drop);
    g_clear_pointer(&storage->last_writer, ldc_command_drop);
}
