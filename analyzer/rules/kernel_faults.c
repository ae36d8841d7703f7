// The rules on what goes wrong inside a kernel. They have its launches simulated, and word the
// faults.
#include "analyzer/kernels/faults.h"
#include "analyzer/model/text.h"
#include "analyzer/rules/fault_words.h"
#include "analyzer/rules/kernel_bounds.h"
#include "analyzer/rules/report.h"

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
        (ldc_bounds_is_raw(command, index) ? ldc_binding_word(argument->binding)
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
    return (fault->is_entered || !ldc_bounds_is_raw(command, fault->region)) &&
           !ldc_bounds_is_reported(
               command, fault->region,
               ldc_invocation_footprints(&command->launch.invocation)[fault->region]);
}

static LdcItemAccess access_at(const LdcCommand *command, const LdcFaultPlace *place)
{
    const LdcWitness *witness = &place->witness;
    g_autofree char *action =
        g_strdup_printf("%s %s %s", LDC_WORDING(ldc_command_api(command), work_item),
                        ldc_item_text(witness->item, command->launch.invocation.grid.dimensions),
                        ldc_verb(place->direction));
    LdcSourceLine origin = ldc_witness_origin(witness);
    return (LdcItemAccess){g_intern_string(action), g_intern_string(origin.file),
                           g_intern_string(witness->text), origin.line, witness->line};
}

// Triton has spare threads repeat the loads of others, and drops their results. That looks like a
// race within the block.
static bool is_compilers(const LdcCommand *command, const LdcKernelFault *fault)
{
    if (!ldc_kernel_code_is_tiled(command->launch.invocation.kernel))
        return false;
    return fault->kind == LDC_FAULT_RACE
               ? !fault->is_between_groups
               : !fault->is_parameter && fault->kind != LDC_FAULT_OVERFLOW;
}

// A launch that is run again on its inputs must not count a finding twice.
static void report_fault(LdcReport *report, LdcCommand *command, const LdcKernelFault *fault,
                         bool is_rerun)
{
    // These addresses keep the causes apart from those of the same rules' other findings.
    static const char kinds[LDC_FAULT_NO_WAIT + 1];
    if (is_compilers(command, fault)) {
        ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_TILE);
        return;
    }
    bool overruns = is_overrun(command, fault);
    const LdcCause cause = {.rule = ldc_fault_rule(fault),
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
    if (!finding)
        return;
    const LdcLaunch *launch = &command->launch;
    finding->message = ldc_fault_describe(fault, ldc_command_api(command), launch->name,
                                          &launch->invocation.grid, &finding->fix);
    ldc_finding_set_witness(finding, &fault->place.witness);
    if (fault->kind == LDC_FAULT_RACE) {
        finding->items[0] = access_at(command, &fault->place);
        finding->items[1] = access_at(command, &fault->other);
    }
    if (fault->kind == LDC_FAULT_PIXEL)
        ldc_finding_remark_creation(finding, launch->arguments[fault->region].memory);
}

static const struct {
    LdcSimulationGaps gap;
    LdcOpenQuestion question;
} questions[] = {{LDC_UNSEEN_DATA, LDC_OPEN_INSIDE},
                 {LDC_UNSEEN_STORES, LDC_OPEN_STORES},
                 {LDC_UNSEEN_BUDGET, LDC_OPEN_LENGTH},
                 {LDC_UNSEEN_LOCAL_SIZE, LDC_OPEN_LOCAL_SIZE},
                 {LDC_UNSEEN_UNSUPPORTED, LDC_OPEN_CODE}};

static void count_gaps(LdcCoverage *coverage, LdcCommand *command, const LdcSimulation *simulation)
{
    if (command->call.status == 0 && !simulation->has_all_groups)
        coverage->partly_simulated_launches++;
    for (size_t i = 0; simulation->gaps && !simulation->fault_count && i < G_N_ELEMENTS(questions);
         i++)
        if (simulation->gaps & questions[i].gap)
            ldc_coverage_leave_open(coverage, command, questions[i].question);
}

// A whole run answers what a search or an earlier run has left open.
static void settle_gaps(LdcCoverage *coverage, LdcCommand *command, const LdcSimulation *simulation)
{
    if (!simulation->has_all_groups || simulation->gaps)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
        ldc_coverage_settle(coverage, command, questions[i].question);
    if (!simulation->has_unchecked_access)
        ldc_coverage_settle(coverage, command, LDC_OPEN_BOUNDS);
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
        if (input && memories[i].room.end == input->len)
            memories[i].contents = input->data;
    }
    void (*show_progress)(void) = command->call.process->common->show_simulation;
    if (inputs && show_progress)
        show_progress();
    LdcSimulationAim aim = inputs                                          ? LDC_SIMULATE_CONTENTS
                           : launch->open_questions >> LDC_OPEN_BOUNDS & 1 ? LDC_SIMULATE_BOUNDS
                                                                           : LDC_SIMULATE_SOME;
    const LdcSimulation *simulation =
        ldc_invocation_simulate(&launch->invocation, memories, launch->shared, aim);
    for (size_t i = 0; i < simulation->fault_count; i++)
        report_fault(report, command, &simulation->faults[i], inputs != NULL);
    if (!inputs)
        count_gaps(&report->coverage, command, simulation);
    if (launch->open_questions)
        settle_gaps(&report->coverage, command, simulation);
}

static void on_enqueued(void *report, LdcCommand *command)
{
    if (command->kind == LDC_COMMAND_LAUNCH && command->launch.footprints &&
        !command->call.scope.is_paused)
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
    ((LdcReport *)report)->coverage.has_inputs = true;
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
