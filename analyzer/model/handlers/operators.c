// An operator may launch many kernels. Each has the tensors whose addresses are among its
// parameters. The last has all, as the samples from before the first and after the last are its
// own.
#include "analyzer/model/handlers/operators.h"

#include "analyzer/model/handlers/blocks.h"
#include "analyzer/model/schemas.h"
#include "analyzer/model/tensors.h"
#include "analyzer/values/values.h"

#include <stdlib.h>

// Each launch reads all operands of its operator. So a process may read only so many words: a
// first amount, and more for each launch.
enum { FIRST_WORDS = 1 << 24, WORDS_FOR_LAUNCH = 1 << 11 };

typedef struct {
    LdcTensor tensor;
    LdcOperandUse use;
    uint32_t position;
} Listed;

// Of one process. The arrays only spare allocations.
typedef struct {
    GArray *addresses, *listed;
    uint64_t words_read, launches;
} Scratch;

static void clear_scratch(void *data)
{
    Scratch *scratch = data;
    g_array_unref(scratch->addresses);
    g_array_unref(scratch->listed);
}

static Scratch *scratch_of(LdcProcess *process)
{
    static const LdcStateClass class = {sizeof(Scratch), clear_scratch};
    Scratch *scratch = ldc_states_get(&process->states, &class);
    if (!scratch->listed)
        *scratch = (Scratch){g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                             g_array_new(FALSE, FALSE, sizeof(Listed)), 0, 0};
    return scratch;
}

static int compare_words(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void list_addresses(GArray *addresses, LdcWords values)
{
    g_array_set_size(addresses, 0);
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i] >> 32 && !(values.items[i] >> 57))
            g_array_append_vals(addresses, &values.items[i], 1);
    }
    g_array_sort(addresses, compare_words);
}

// A kernel is given a tensor's first element. An address further in may be another view's.
static bool is_passed(const GArray *addresses, const LdcTensor *tensor)
{
    return addresses->len &&
           bsearch(tensor->words, addresses->data, addresses->len, sizeof(uint64_t), compare_words);
}

// In a product, `beta` scales `self`, and `alpha` the factors.
static void note_zero(GArray *listed, const LdcSchema *schema, const LdcTensor *scalar)
{
    const char *name = ldc_schema_parameter(schema, scalar->header.parameter);
    bool is_beta = g_str_equal(name, "beta");
    if ((!is_beta && !g_str_equal(name, "alpha")) ||
        ldc_value_number(ldc_tensor_type(scalar), (const uint8_t *)scalar->words) != 0)
        return;
    for (guint i = 0; i < MIN(listed->len, 3); i++) {
        LdcOperandUse *use = &g_array_index(listed, Listed, i).use;
        use->is_multiplied_by_0 |= (use->operand.parameter == 0) == is_beta;
    }
}

// Returns whether the record has all operands, and all make sense.
static bool list_operands(Scratch *scratch, const LdcSchema *schema, const LdcRecord *launch)
{
    list_addresses(scratch->addresses, launch->as.launch.values);
    g_array_set_size(scratch->listed, 0);
    LdcWords rest = launch->operation->as.operation.operands;
    bool is_partial = launch->operation->as.operation.traits & TRACE_OPERATOR_PARTIAL;
    int first_output = -1;
    for (Listed next = {0}; ldc_tensor_read(&rest, &next.tensor); next.position++) {
        struct trace_operand header = next.tensor.header;
        bool is_scalar = header.form & TRACE_OPERAND_SCALAR;
        if (header.form & TRACE_OPERAND_OUTPUT && first_output < 0)
            first_output = header.parameter;
        next.use = (LdcOperandUse){
            header, !is_scalar && is_passed(scratch->addresses, &next.tensor),
            .is_first_output = header.parameter == first_output, .is_beside_unlisted = is_partial};
        if (is_scalar)
            note_zero(scratch->listed, schema, &next.tensor);
        // Only a damaged trace has many more tensors at the kernel's addresses than it has those.
        if (launch->ends_operation ||
            (next.use.is_passed && scratch->listed->len < 2 * scratch->addresses->len))
            g_array_append_val(scratch->listed, next);
    }
    return rest.count == 0 && !is_partial;
}

// NULL where the tensor does not lie in known memory, as one of the host's does not.
static LdcMemory *find_memory(const LdcCall *call, LdcRange bytes)
{
    const LdcListNode *node = call->record->node;
    LdcMemory *memory = node ? ldc_node_find_freed(call->process, node, bytes.begin) : NULL;
    if (!memory)
        memory = ldc_blocks_narrow(call, ldc_process_find_shared(call->process, bytes.begin),
                                   bytes.begin, bytes.end - bytes.begin);
    return ldc_process_trusts(call->process, memory) &&
                   bytes.end - memory->object.handle <= ldc_memory_size(memory)
               ? memory
               : NULL;
}

static void add_accesses(LdcCommand *command, uint32_t index, const LdcTensor *tensor)
{
    LdcLaunchArgument *argument = &command->launch.arguments[index];
    LdcMemory *memory = argument->memory;
    memory->storage->is_used = true;
    if (!memory->has_declared_type && !memory->storage->element_owner)
        memory->storage->element = ldc_tensor_type(tensor);
    for (LdcDirection direction = LDC_READ; direction <= LDC_WRITE; direction++) {
        LdcShare share = command->launch.operands[index].shares[direction];
        if (!share)
            continue;
        LdcAccess *access = ldc_command_add_access(command, memory, direction);
        access->parameter = index;
        access->share = tensor->is_exact ? share : MIN(share, LDC_SHARE_SOME);
        access->region = tensor->region;
        access->region.bounds.begin -= memory->object.handle - memory->range.begin;
        access->region.bounds.end -= memory->object.handle - memory->range.begin;
        access->is_valid = !memory->object.is_retired;
        argument->may_write |= direction == LDC_WRITE;
    }
}

static void bind(LdcCommand *command, uint32_t index, const LdcTensor *tensor)
{
    const LdcCall *call = &command->call;
    LdcLaunchArgument *argument = &command->launch.arguments[index];
    bool is_scalar = tensor->header.form & TRACE_OPERAND_SCALAR;
    LdcBinding *binding = argument->binding = ldc_binding_new(
        LDC_ARGUMENT_BYTES, is_scalar ? tensor->header.element_size : sizeof(uint64_t),
        (LdcWords){tensor->words, 1});
    binding->location = call->location;
    if (is_scalar || !(argument->memory = find_memory(call, tensor->region.bounds)))
        return;
    binding->object = ldc_object_hold(argument->memory);
    binding->offset = tensor->words[0] - binding->object->handle;
    argument->is_released = binding->object->is_retired;
    if (call->status == 0)
        add_accesses(command, index, tensor);
}

static LdcParameter make_parameter(const LdcSchema *schema, const LdcTensor *tensor)
{
    const LdcType *type = ldc_tensor_type(tensor);
    const char *name = ldc_schema_parameter(schema, tensor->header.parameter);
    if (tensor->header.form & TRACE_OPERAND_IN_LIST) {
        char item[64];
        g_snprintf(item, sizeof item, "%.50s[%u]", name, tensor->header.item);
        name = g_intern_string(item);
    }
    return (LdcParameter){name,
                          tensor->header.form & TRACE_OPERAND_SCALAR ? LDC_PARAMETER_VALUE
                                                                     : LDC_PARAMETER_GLOBAL,
                          type->name, .type = type};
}

static LdcCommand *new_command(const LdcCall *call, const LdcSchema *schema, const GArray *all)
{
    const Listed *listed = (const Listed *)all->data;
    size_t count = all->len, dimensions = 0;
    for (size_t i = 0; i < count; i++)
        dimensions += listed[i].tensor.header.rank;
    LdcCommand *command =
        ldc_command_new(LDC_COMMAND_LAUNCH, call, 2 * count,
                        count * (sizeof(LdcLaunchArgument) + sizeof(LdcArgumentValue) +
                                 sizeof(LdcParameter) + sizeof(LdcOperand)) +
                            dimensions * sizeof(uint64_t));
    LdcLaunch *launch = &command->launch;
    launch->argument_count = count;
    launch->arguments = (LdcLaunchArgument *)(command->accesses + 2 * count);
    launch->invocation.arguments = (LdcArgumentValue *)(launch->arguments + count);
    LdcParameter *parameters = (LdcParameter *)(launch->invocation.arguments + count);
    LdcOperand *operands = (LdcOperand *)(parameters + count);
    uint64_t *shape = (uint64_t *)(operands + count);
    launch->parameters = parameters;
    launch->operands = operands;
    for (uint32_t i = 0; i < count; i++) {
        const LdcTensor *tensor = &listed[i].tensor;
        parameters[i] = make_parameter(schema, tensor);
        operands[i] = (LdcOperand){listed[i].position, tensor->header.rank, .size = tensor->size,
                                   .is_output = tensor->header.form & TRACE_OPERAND_OUTPUT};
        if (parameters[i].kind == LDC_PARAMETER_GLOBAL) {
            operands[i].shape = memcpy(shape, tensor->words + 1, operands[i].rank * sizeof *shape);
            shape += operands[i].rank;
            ldc_schema_apply(schema, &listed[i].use, &operands[i]);
        }
        bind(command, i, tensor);
    }
    return command;
}

LdcCommand *ldc_operator_new_launch(const LdcCall *call)
{
    const LdcRecord *record = call->record, *operation = record->operation;
    const LdcSchema *schema =
        operation ? ldc_schemas_find(call->process, operation->as.operation.schema) : NULL;
    Scratch *scratch = schema ? scratch_of(call->process) : NULL;
    if (!scratch || scratch->words_read > FIRST_WORDS + WORDS_FOR_LAUNCH * ++scratch->launches)
        return NULL;
    scratch->words_read += operation->as.operation.operands.count;
    uint64_t traits = operation->as.operation.traits;
    bool is_whole = list_operands(scratch, schema, record);
    LdcCommand *command = new_command(call, schema, scratch->listed);
    LdcLaunch *launch = &command->launch;
    launch->operator_name = ldc_schema_name(schema);
    launch->is_backward = traits & TRACE_OPERATOR_BACKWARD;
    launch->is_described = is_whole && ldc_schema_is_trusted(schema);
    // Only a block tells that it is an operator's own temporary, which no operand names.
    launch->has_unlisted_writes =
        !launch->is_described || !ldc_blocks_follow_pytorch(call->process);
    launch->unanalyzed = !ldc_schema_is_trusted(schema)
                             ? "its operator is an extension's, and its kernel has no PTX"
                         : is_whole ? "its operator stands for it"
                                    : "its operator has a tensor that is sparse, nested or wrapped";
    command->awaits_samples =
        record->ends_operation && !record->node && traits & TRACE_OPERATOR_PROBED;
    return command;
}

void ldc_operator_note_downloads(const LdcCommand *command, const LdcRecord *record)
{
    LdcProcess *process = command->call.process;
    LdcWords values = record->as.launch.values;
    for (size_t i = 0; !command->launch.is_described && i < values.count; i++) {
        const LdcMemory *memory = ldc_process_find_shared(process, values.items[i]);
        uint64_t begin = memory ? memory->object.handle : 0;
        if (memory && memory->is_pinned)
            ldc_downloads_add(&process->downloads,
                              (LdcRange){begin, begin + ldc_memory_size(memory)}, &command->stamp);
    }
}
