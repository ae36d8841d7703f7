// The rules on what goes wrong inside a kernel. They have its launches simulated, and word the
// faults.
#include "analyzer/kernels/faults.h"
#include "analyzer/model/text.h"
#include "analyzer/rules/fault_words.h"
#include "analyzer/rules/kernel_bounds.h"
#include "analyzer/rules/report.h"

static const LdcRule *rule_of(LdcKernelFaultKind kind)
{
    static const LdcRule *const rules[] = {[LDC_FAULT_RACE] = &ldc_rule_kernel_race,
                                           [LDC_FAULT_BOUNDS] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_MEMBER] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_NULL] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_PIXEL] = &ldc_rule_kernel_out_of_bounds,
                                           [LDC_FAULT_ALIGNMENT] = &ldc_rule_misaligned_access,
                                           [LDC_FAULT_OVERFLOW] = &ldc_rule_index_overflow,
                                           [LDC_FAULT_UNSET] = &ldc_rule_uninitialized_read};
    return kind < G_N_ELEMENTS(rules) ? rules[kind] : &ldc_rule_barrier_divergence;
}

static LdcArgumentMemory memory_of(const LdcCommand *command, size_t index)
{
    const LdcLaunchArgument *argument = &command->launch.arguments[index];
    LdcArgumentMemory described = {0};
    if (command->launch.parameters[index].kind == LDC_PARAMETER_VALUE)
        return described;
    described.has_room = ldc_bounds_find_room(command, index, &described.room);
    const LdcMemory *memory = argument->memory;
    if (!memory)
        return described;
    described.storage = memory->storage;
    described.base = memory->range.begin + argument->binding->offset;
    described.misalignment =
        (ldc_command_api(command)->has_raw_pointers ? ldc_binding_word(argument->binding)
                                                    : argument->binding->offset) %
        LDC_LARGEST_ALIGNMENT;
    if (memory->kind == LDC_MEMORY_IMAGE)
        memcpy(described.image, memory->image.size, sizeof described.image);
    return described;
}

static bool is_overrun(const LdcCommand *command, const LdcKernelFault *fault)
{
    return fault->kind == LDC_FAULT_BOUNDS && fault->is_parameter &&
           command->launch.parameters[fault->region].kind != LDC_PARAMETER_VALUE;
}

// As for a search, a raw pointer may be meant for another allocation than the one that it lies in.
static bool is_new_overrun(const LdcCommand *command, const LdcKernelFault *fault)
{
    return (fault->is_entered || !ldc_command_api(command)->has_raw_pointers) &&
           !ldc_bounds_is_reported(
               command, fault->region,
               ldc_invocation_footprints(&command->launch.invocation)[fault->region]);
}

// A launch that is run again on its inputs must not count a finding twice.
static void report_fault(LdcReport *report, LdcCommand *command, const LdcKernelFault *fault,
                         bool is_rerun)
{
    // These addresses keep the causes apart from those of the same rules' other findings.
    static const char kinds[LDC_FAULT_NO_WAIT + 1];
    bool overruns = is_overrun(command, fault);
    const LdcCause cause = {.rule = rule_of(fault->kind),
                            .command = command,
                            .detail = fault->region,
                            .other = overruns ? NULL : &kinds[fault->kind]};
    if ((is_rerun && ldc_report_find(report, &cause)) ||
        (overruns && !is_new_overrun(command, fault)))
        return;
    if (overruns) {
        ldc_bounds_report(report, command, fault->region, fault->place.direction,
                          &fault->place.witness);
        return;
    }
    LdcFinding *finding = ldc_report_add(report, &cause);
    if (finding)
        ldc_fault_word(finding, command, fault);
}

// `inputs` has a GByteArray or NULL for each argument, or is NULL.
static void check_launch(LdcReport *report, LdcCommand *command, const GPtrArray *inputs)
{
    enum { FEW_ARGUMENTS = 16 };
    const LdcLaunch *launch = &command->launch;
    LdcArgumentMemory few[FEW_ARGUMENTS];
    g_autofree LdcArgumentMemory *many = launch->argument_count > FEW_ARGUMENTS
                                             ? g_new(LdcArgumentMemory, launch->argument_count)
                                             : NULL;
    LdcArgumentMemory *memories = many ? many : few;
    for (size_t i = 0; i < launch->argument_count; i++) {
        memories[i] = memory_of(command, i);
        // A capture begins where the argument points.
        const GByteArray *input = inputs ? inputs->pdata[i] : NULL;
        if (input && memories[i].room.begin == 0 && memories[i].room.end == input->len)
            memories[i].contents = input->data;
    }
    const LdcSimulation *simulation =
        ldc_invocation_simulate(&launch->invocation, memories, launch->shared, inputs != NULL);
    for (size_t i = 0; i < simulation->fault_count; i++)
        report_fault(report, command, &simulation->faults[i], inputs != NULL);
    if (simulation->is_open && !simulation->fault_count)
        ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_INSIDE);
    if (simulation->has_doubtful_stores && !simulation->fault_count)
        ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_STORES);
}

static void on_enqueued(void *report, LdcCommand *command)
{
    if (command->kind == LDC_COMMAND_LAUNCH && command->launch.footprints)
        check_launch(report, command, NULL);
}

// The captured inputs of a process's launches that are not yet retired.
typedef struct {
    GHashTable *by_command; // of GPtrArray, as check_launch() takes it
    uint64_t bytes;
} Inputs;

static void clear_inputs(void *state)
{
    g_hash_table_unref(((Inputs *)state)->by_command);
}

static const LdcStateClass inputs_class = {sizeof(Inputs), clear_inputs};

static void free_input(void *input)
{
    if (input)
        g_byte_array_unref(input);
}

static void on_captured(void *report, LdcCommand *command, size_t index, LdcMoment moment,
                        const void *bytes, size_t size)
{
    enum { MOST_BYTES = 256 << 20 };
    (void)report;
    if (moment != LDC_BEFORE || command->launch.unanalyzed)
        return;
    Inputs *inputs = ldc_states_get(&command->call.process->states, &inputs_class);
    if (!inputs->by_command)
        inputs->by_command =
            g_hash_table_new_full(NULL, NULL, ldc_command_drop, (GDestroyNotify)g_ptr_array_unref);
    GPtrArray *kept = g_hash_table_lookup(inputs->by_command, command);
    if (!kept) {
        kept = g_ptr_array_new_with_free_func(free_input);
        g_ptr_array_set_size(kept, (int)command->launch.argument_count);
        g_hash_table_insert(inputs->by_command, ldc_command_hold(command), kept);
    }
    if (!kept->pdata[index])
        kept->pdata[index] = g_byte_array_new();
    // An input that is left short stays unknown.
    if (inputs->bytes + size <= MOST_BYTES) {
        inputs->bytes += size;
        g_byte_array_append(kept->pdata[index], bytes, (guint)size);
    }
}

static void on_retired(void *data, LdcCommand *command)
{
    LdcReport *report = data;
    const LdcCapture *capture =
        command->kind == LDC_COMMAND_LAUNCH ? command->launch.capture : NULL;
    if (!capture)
        return;
    Inputs *inputs = ldc_states_find(&command->call.process->states, &inputs_class);
    const GPtrArray *kept = inputs ? g_hash_table_lookup(inputs->by_command, command) : NULL;
    if (capture->state != LDC_CAPTURE_BEGUN || capture->is_disturbed)
        ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_INPUTS);
    else if (kept && command->call.status == 0 &&
             ldc_grid_has_work(&command->launch.invocation.grid))
        check_launch(report, command, kept);
    if (!kept)
        return;
    for (guint i = 0; i < kept->len; i++)
        inputs->bytes -= kept->pdata[i] ? ((const GByteArray *)kept->pdata[i])->len : 0;
    g_hash_table_remove(inputs->by_command, command);
}

static const LdcObserver observer = {
    .enqueued = on_enqueued, .captured = on_captured, .retired = on_retired};

const LdcRule ldc_rule_kernel_race = {"kernel-race", LDC_ERROR, &observer};
const LdcRule ldc_rule_barrier_divergence = {"barrier-divergence", LDC_ERROR, NULL};
const LdcRule ldc_rule_misaligned_access = {"misaligned-access", LDC_ERROR, NULL};
const LdcRule ldc_rule_index_overflow = {"index-overflow", LDC_ERROR, NULL};
