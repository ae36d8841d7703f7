// Makes parameters of OpenMP's variables, and follows what regions may have done to buffers.
#include "analyzer/apis/openmp/offload.h"

#include "tracepoints/format.h"

#include <string.h>

#define NOT_ANALYZED "the code of a target region is not analyzed"

// The variable of the buffer that a thread describes next.
typedef struct {
    uint64_t owner;
    LdcParameter parameter;
} Variable;

// Of one process.
typedef struct {
    uint64_t regions;      // target regions so far
    GHashTable *variables; // an LdcThread to its Variable
} Offload;

static void clear_offload(void *offload)
{
    g_clear_pointer(&((Offload *)offload)->variables, g_hash_table_unref);
}

static Offload *offload_of(LdcProcess *process)
{
    static const LdcStateClass class = {sizeof(Offload), clear_offload};
    return ldc_states_get(&process->states, &class);
}

static Variable *next_variable(LdcProcess *process)
{
    Offload *offload = offload_of(process);
    if (!offload->variables)
        offload->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Variable *variable = g_hash_table_lookup(offload->variables, process->thread);
    if (!variable)
        g_hash_table_insert(offload->variables, process->thread, variable = g_new0(Variable, 1));
    return variable;
}

// How many of the process's regions the storage's `written` takes into account.
static uint64_t *regions_of(LdcStorage *storage)
{
    static const LdcStateClass class = {.size = sizeof(uint64_t)};
    return ldc_states_get(&storage->states, &class);
}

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

void ldc_offload_take_variable(LdcProcess *process, const LdcRecord *record)
{
    uint64_t owner = record->as.variable.owner, index = record->as.variable.index;
    LdcKernel *kernel = ldc_process_find(process, owner, LDC_OBJECT_KERNEL);
    LdcParameter parameter = make_parameter(process, record);
    if (!kernel) {
        *next_variable(process) = (Variable){owner, parameter};
        return;
    }
    if (kernel->object.is_retired || index >= kernel->argument_count)
        return;
    if (!kernel->build && !kernel->sizes) {
        kernel->build = ldc_build_new(&(LdcRecord){.as.build.origin = LDC_ORIGIN_UNKNOWN},
                                      kernel->object.created, NULL, process->common->compiler);
        ldc_build_make_parameters(kernel->build, kernel->argument_count);
        kernel->sizes = g_new0(uint64_t, kernel->argument_count);
    }
    LdcParameter *variables = ldc_build_parameters(kernel->build);
    if (!variables || variables[index].name)
        return;
    variables[index] = parameter;
    kernel->sizes[index] =
        parameter.kind == LDC_PARAMETER_VALUE ? record->as.variable.size : sizeof(uint64_t);
}

void ldc_offload_describe_memory(LdcProcess *process, LdcMemory *memory, const LdcRecord *record)
{
    (void)record;
    memory->is_out_of_reach = memory->flags & TRACE_MEMORY_OUT_OF_REACH;
    memory->is_input = memory->flags & TRACE_MEMORY_INPUT;
    memory->has_declared_type = memory->flags & TRACE_MEMORY_MAPPED;
    LdcStorage *storage = memory->storage;
    *regions_of(storage) = offload_of(process)->regions;
    Variable *variable = next_variable(process);
    if (variable->owner == memory->object.handle) {
        storage->variable = variable->parameter.name;
        if (variable->parameter.type->size)
            storage->element = variable->parameter.type;
    }
    variable->owner = 0;
}

void ldc_offload_bind(const LdcCall *call, LdcKernel *kernel)
{
    LdcWords values = call->record->as.launch.values, memories = call->record->as.launch.memories;
    const LdcParameter *variables = ldc_build_parameters(kernel->build);
    bool is_described = variables;
    for (size_t i = 0, pair = 0; i < kernel->argument_count; i++) {
        uint64_t word = ldc_word(values, i);
        is_described = is_described && variables[i].name;
        LdcBinding *binding =
            ldc_binding_new(LDC_ARGUMENT_BYTES, is_described ? kernel->sizes[i] : sizeof word,
                            (LdcWords){&word, i < values.count});
        binding->location = call->location;
        binding->trust_epoch = call->process->trust_epoch;
        if (pair + 1 < memories.count && memories.items[pair] == i) {
            LdcMemory *memory =
                ldc_process_find(call->process, memories.items[pair + 1], LDC_OBJECT_MEMORY);
            if (memory && !memory->object.is_retired &&
                word - memory->object.handle < ldc_memory_size(memory)) {
                ldc_memory_refresh(call->process, memory);
                binding->object = ldc_object_hold(memory);
                binding->offset = word - memory->object.handle;
            }
            pair += 2;
        }
        ldc_binding_drop(kernel->bindings[i]);
        kernel->bindings[i] = binding;
    }
    kernel->parameters = is_described ? variables : NULL;
    kernel->unanalyzed = NOT_ANALYZED;
}

LdcKernelCode *ldc_offload_find_code(LdcKernel *kernel, LdcCompiler *compiler, const char **reason)
{
    (void)kernel, (void)compiler;
    *reason = NOT_ANALYZED;
    return NULL;
}

void ldc_offload_after_launch(const LdcCommand *command)
{
    offload_of(command->call.process)->regions++;
}

// A region may reach any buffer through stored pointers. Marking all buffers at each region would
// be slow, so a buffer is marked when it is next used.
void ldc_offload_refresh_memory(LdcProcess *process, LdcMemory *memory)
{
    LdcStorage *storage = memory->storage;
    uint64_t regions = offload_of(process)->regions, *seen = regions_of(storage);
    if (memory->is_out_of_reach || *seen == regions)
        return;
    *seen = regions;
    storage->is_used = true;
    storage->unseen_writes++;
    ldc_range_set_add(&storage->written, memory->range);
}
