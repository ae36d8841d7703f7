// A struct's type is not known, so its pointers are known by their values.
#include "analyzer/apis/cuda/members.h"

#include "analyzer/apis/cuda/pointers.h"
#include "analyzer/model/handlers/launches.h"
#include "tracepoints/format.h"

// Each change has the kernel analyzed anew.
enum { MAX_MEMBERS = 64, MAX_CHANGES = 8 };

typedef struct {
    // From "build symbol" to the LdcMemory, or to NULL for one that is on several devices.
    GHashTable *by_name;
    GHashTable *announced; // from a handle to that key, until its memory is described
} Variables;

static void clear_variables(void *data)
{
    Variables *variables = data;
    g_hash_table_unref(variables->by_name);
    g_hash_table_unref(variables->announced);
}

static const LdcStateClass variables_class = {sizeof(Variables), clear_variables};

static char *key_of(uint64_t build, const char *name)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", build, name);
}

void ldc_cuda_take_global(LdcProcess *process, const LdcRecord *record)
{
    Variables *variables = ldc_states_get(&process->states, &variables_class);
    if (!variables->by_name)
        *variables =
            (Variables){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, ldc_object_drop),
                        g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    g_hash_table_insert(variables->announced, LDC_KEY(record->as.variable.owner),
                        key_of(record->as.variable.index, record->as.variable.name));
}

void ldc_cuda_note_variable(LdcProcess *process, LdcMemory *memory)
{
    const Variables *variables = ldc_states_find(&process->states, &variables_class);
    char *key;
    if (!variables ||
        !g_hash_table_steal_extended(variables->announced, LDC_KEY(memory->object.handle), NULL,
                                     (void **)&key))
        return;
    g_autofree char *name = ldc_demangle(strchr(key, ' ') + 1);
    memory->storage->variable = g_intern_string(name);
    const LdcMemory *other = NULL;
    bool is_known = g_hash_table_lookup_extended(variables->by_name, key, NULL, (void **)&other);
    g_hash_table_insert(variables->by_name, key,
                        is_known && (!other || other->object.handle != memory->object.handle)
                            ? NULL
                            : ldc_object_hold(memory));
}

LdcMemory *ldc_cuda_find_variable(const LdcProcess *process, const LdcKernel *kernel,
                                  const char *name)
{
    const Variables *variables = ldc_states_find(&process->states, &variables_class);
    g_autofree char *key =
        variables && kernel->build ? key_of(ldc_build_number(kernel->build), name) : NULL;
    LdcMemory *memory = key ? g_hash_table_lookup(variables->by_name, key) : NULL;
    return memory && !memory->object.is_retired ? memory : NULL;
}

static bool has_member(const LdcKernel *kernel, LdcHiddenPointer member)
{
    for (size_t i = 0; i < kernel->member_count; i++) {
        if (kernel->members[i].place == member.place &&
            kernel->members[i].variable == member.variable)
            return true;
    }
    return kernel->member_count == MAX_MEMBERS;
}

static void add(LdcKernel *kernel, LdcHiddenPointer member)
{
    kernel->members = g_renew(LdcHiddenPointer, kernel->members, kernel->member_count + 1);
    kernel->members[kernel->member_count++] = member;
    kernel->bindings = g_renew(LdcBinding *, kernel->bindings, kernel->argument_count + 1);
    kernel->bindings[kernel->argument_count++] = NULL;
}

// Of 8 bytes, only the code tells whether an argument is a pointer itself.
static bool may_hold_members(const LdcKernel *kernel, size_t index)
{
    const LdcBinding *binding = kernel->bindings[index];
    return binding->kind == LDC_ARGUMENT_BYTES &&
           (binding->size > sizeof(uint64_t) ||
            (binding->object && kernel->code && !kernel->unanalyzed &&
             kernel->parameters[index].kind == LDC_PARAMETER_VALUE));
}

static bool add_new(const LdcCall *call, LdcKernel *kernel)
{
    size_t count = kernel->member_count, declared = kernel->argument_count - count;
    for (size_t i = 0; i < declared; i++) {
        const LdcBinding *binding = kernel->bindings[i];
        size_t words = may_hold_members(kernel, i) ? binding->size / sizeof(uint64_t) : 0;
        for (size_t j = 0; j < words; j++) {
            LdcHiddenPointer member = {.place = TRACE_MEMBER_PLACE(i, j * sizeof(uint64_t))};
            uint64_t word;
            memcpy(&word, binding->bytes + j * sizeof word, sizeof word);
            if (word >> 32 && !has_member(kernel, member) &&
                (words == 1 || ldc_cuda_find_pointee(call, word, member.place)))
                add(kernel, member);
        }
    }
    for (const char *const *name = ldc_kernel_code_variables(kernel->code); *name; name++) {
        LdcHiddenPointer member = {.variable = g_intern_string(*name)};
        if (!has_member(kernel, member) && ldc_cuda_find_variable(call->process, kernel, *name))
            add(kernel, member);
    }
    return kernel->member_count > count;
}

void ldc_cuda_add_members(const LdcCall *call, LdcKernel *kernel)
{
    for (bool was_analyzed = false; !was_analyzed; ldc_kernel_analyze(kernel, call)) {
        was_analyzed = kernel->code || kernel->unanalyzed;
        if (kernel->symbol && kernel->changes < MAX_CHANGES && add_new(call, kernel)) {
            kernel->changes++;
            kernel->code = NULL;
            kernel->parameters = NULL;
            kernel->unanalyzed = NULL;
        }
    }
}
