// The launch is one of the suspects. The checks tell which of those are harmless, and a core dump,
// if there is one, names the kernel.
#include "analyzer/apis/cuda/faults.h"

#include "analyzer/apis/cuda/frames.h"
#include "analyzer/apis/cuda/functions.h"
#include "analyzer/apis/cuda/statuses.h"
#include "analyzer/apis/cuda/suspects.h"
#include "analyzer/model/text.h"
#include "analyzer/symbols/device_lines.h"
#include "analyzer/values/print.h"
#include "tracepoints/format.h"

enum { MAX_SUSPECTS = 6, MAX_SHOWN_ARGUMENTS = 16, STATUS_ASSERT = 710 };

static void name_suspect(LdcFinding *finding, const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    g_autoptr(GString) hints = g_string_new(NULL);
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < launch->argument_count; i++) {
        bool is_null = launch->invocation.arguments[i].is_null;
        if (is_null || launch->arguments[i].is_released)
            g_string_append_printf(hints, "; its argument %s is %s",
                                   ldc_parameter_text(launch->parameters, i),
                                   is_null ? "NULL" : "freed memory");
    }
    ldc_finding_remark(finding, command->call.location, "%s may have caused it%s",
                       ldc_command_text(command), hints->str);
}

void ldc_cuda_name_suspects(LdcFinding *finding, const LdcCall *call)
{
    g_autoptr(GPtrArray) suspects = ldc_cuda_list_unfinished(call->process, call->record);
    for (guint i = 0; i < MIN(suspects->len, MAX_SUSPECTS); i++)
        name_suspect(finding, suspects->pdata[i]);
    if (suspects->len > MAX_SUSPECTS) {
        const LdcCommand *last = suspects->pdata[suspects->len - 1];
        ldc_finding_remark(finding, last->call.location, "and so may %u more, up to %s",
                           suspects->len - MAX_SUSPECTS, ldc_command_text(last));
    }
    ldc_finding_fix(finding, "look at the launches before this call, which only reports the fault; "
                             "with CUDA_LAUNCH_BLOCKING=1 the faulty launch fails itself");
}

// The first call of a process to report its latest fault.
typedef struct {
    LdcCall call;
    LdcCommand *launch;  // that this call was to enqueue; or NULL
    bool has_unfollowed; // until then: such a call has come since the last wait for a context
} Reporter;

static void clear_reporter(void *reporter)
{
    ldc_command_drop(((Reporter *)reporter)->launch);
}

static const LdcStateClass reporter_class = {sizeof(Reporter), clear_reporter};

bool ldc_cuda_has_fault_record(const LdcCall *call)
{
    const LdcRecord *record = call->record;
    while (call->status != 0 && record && record != call->record->failure &&
           record->kind != LDC_RECORD_FAULT)
        record = record->next;
    return record && record->kind == LDC_RECORD_FAULT;
}

static void on_enqueued(void *report, LdcCommand *command)
{
    (void)report;
    if (command->kind != LDC_COMMAND_LAUNCH)
        return;
    if (command->call.status == 0 && command->call.function->api == &ldc_cuda_api)
        ldc_cuda_keep_launch(command);
    if (!ldc_cuda_has_fault_record(&command->call))
        return;
    Reporter *reporter = ldc_states_get(&command->call.process->states, &reporter_class);
    clear_reporter(reporter);
    reporter->launch = ldc_command_hold(command);
}

static void on_called(void *report, const LdcCall *call)
{
    (void)report;
    const LdcRecord *record = call->record;
    bool is_opaque = record->kind == LDC_RECORD_EXTENSION && call->function->role != LDC_ROLE_RESET;
    bool is_drained = record->kind == LDC_RECORD_WAIT && call->status == 0 &&
                      ldc_process_find(call->process, record->queue, LDC_OBJECT_CONTEXT);
    if (call->status == 0 ? !is_opaque && !is_drained : !ldc_cuda_has_fault_record(call))
        return;
    Reporter *reporter = ldc_states_get(&call->process->states, &reporter_class);
    if (call->status == 0) {
        reporter->has_unfollowed = is_opaque;
        return;
    }
    reporter->call = *call;
    reporter->call.record = NULL;
}

static bool has_shape(const LdcCommand *command, const LdcRecord *fault)
{
    if (command->kind != LDC_COMMAND_LAUNCH ||
        g_strcmp0(command->launch.symbol, fault->as.fault.symbol) != 0)
        return false;
    for (size_t i = 0; i < 3; i++) {
        if (command->launch.invocation.grid.global[i] != ldc_word(fault->as.fault.global, i))
            return false;
    }
    return true;
}

// The trace does not have the parameters' offsets, so this looks for them in their order.
static bool has_values(const LdcLaunch *launch, LdcWords values)
{
    const char *at = (const char *)values.items;
    size_t left = values.count * sizeof *values.items;
    for (size_t i = 0; left && i < launch->argument_count - launch->member_count; i++) {
        const LdcBinding *binding = launch->arguments[i].binding;
        // Of an operator's tensors, the kernel has some, in any order.
        if (launch->operands) {
            const LdcShare *shares = launch->operands[i].shares;
            if (MAX(shares[LDC_READ], shares[LDC_WRITE]) >= LDC_SHARE_SOME &&
                !memmem(at, left, binding->bytes, binding->size))
                return false;
            continue;
        }
        const char *found = binding && binding->kind == LDC_ARGUMENT_BYTES
                                ? memmem(at, left, binding->bytes, binding->size)
                                : NULL;
        if (!found)
            return false;
        left -= (size_t)(found - at) + binding->size;
        at = found + binding->size;
    }
    return true;
}

static bool is_dumped(const LdcCommand *command, const LdcRecord *fault)
{
    return has_shape(command, fault) && has_values(&command->launch, fault->as.fault.values);
}

// An operator that goes through each element of each tensor takes no index from the data.
static bool may_index(const LdcLaunch *launch)
{
    bool is_whole = false;
    for (size_t i = 0; i < launch->argument_count; i++) {
        if (launch->arguments[i].is_released)
            return true;
        is_whole |= launch->operands[i].shares[LDC_WRITE] == LDC_SHARE_ALL ||
                    launch->operands[i].shares[LDC_READ] == LDC_SHARE_ALL;
    }
    return !is_whole;
}

// Whether its checks leave room for such a fault.
static bool is_doubtful(const LdcCommand *command, const LdcRecord *fault)
{
    const LdcLaunch *launch = &command->launch;
    if (command->kind == LDC_COMMAND_LAUNCH && launch->is_described)
        return may_index(launch);
    if (command->kind != LDC_COMMAND_LAUNCH || launch->unanalyzed)
        return true;
    bool may_trap = ldc_kernel_code_may_trap(launch->invocation.kernel);
    return fault->as.fault.status == STATUS_ASSERT
               ? may_trap
               : may_trap || launch->open_questions || launch->has_error;
}

// Keeps those that pass the test, if any does. Returns whether one does.
static bool narrow(GPtrArray *suspects, const LdcRecord *fault,
                   bool (*passes)(const LdcCommand *, const LdcRecord *))
{
    guint kept = 0;
    for (guint i = 0; i < suspects->len; i++) {
        if (passes(suspects->pdata[i], fault))
            suspects->pdata[kept++] = suspects->pdata[i];
    }
    if (kept)
        g_ptr_array_set_size(suspects, (int)kept);
    return kept;
}

// Whether something may have been running that is not among the suspects.
static bool has_unlisted_work(const LdcProcess *process)
{
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, process->threads);
    for (const LdcThread *thread; g_hash_table_iter_next(&threads, NULL, (void **)&thread);) {
        if (thread->in_flight->len - thread->first_in_flight >= LDC_MAX_IN_FLIGHT)
            return true;
    }
    const Reporter *reporter = ldc_states_find(&process->states, &reporter_class);
    return reporter->has_unfollowed || process->has_gaps || process->is_blind;
}

static bool is_from_dump(const LdcRecord *fault)
{
    return *fault->as.fault.symbol || fault->as.fault.frames.count;
}

static bool is_one_kernel_from_one_line(const GPtrArray *suspects)
{
    const LdcCommand *first = suspects->len ? suspects->pdata[0] : NULL;
    for (guint i = 0; i < suspects->len; i++) {
        const LdcCommand *command = suspects->pdata[i];
        if (command->kind != LDC_COMMAND_LAUNCH || command->launch.name != first->launch.name ||
            ldc_location_label(command->call.location) != ldc_location_label(first->call.location))
            return false;
    }
    return first && first->launch.name;
}

// The arguments are better proof than that a launch seems unfinished. If this fails, the suspects
// are the latest launches that the dump allows.
static bool place_by_dump(GPtrArray *suspects, LdcProcess *process, const LdcRecord *fault)
{
    if (!*fault->as.fault.symbol) {
        bool has_all = ldc_cuda_list_latest(process, suspects);
        return narrow(suspects, fault, is_doubtful) && is_one_kernel_from_one_line(suspects) &&
               has_all && !has_unlisted_work(process);
    }
    if (narrow(suspects, fault, is_dumped))
        return true;
    g_autoptr(GPtrArray) unfinished = g_ptr_array_copy(suspects, NULL, NULL);
    bool has_all = ldc_cuda_list_latest(process, suspects);
    if (narrow(suspects, fault, is_dumped))
        return true;
    if (!narrow(suspects, fault, has_shape))
        g_ptr_array_set_size(suspects, 0);
    if (!narrow(unfinished, fault, has_shape))
        return suspects->len && has_all;
    g_ptr_array_set_size(suspects, 0);
    g_ptr_array_extend(suspects, unfinished, NULL, NULL);
    return true;
}

// Narrows the suspects down. Returns whether those left are launches of one kernel from one line.
static bool place(GPtrArray *suspects, LdcProcess *process, const LdcRecord *fault)
{
    if (is_from_dump(fault) && !(fault->blocking && suspects->len))
        return place_by_dump(suspects, process, fault);
    bool is_doubted = narrow(suspects, fault, is_doubtful);
    return is_one_kernel_from_one_line(suspects) &&
           (fault->blocking || ((is_doubted || ((LdcCommand *)suspects->pdata[0])->is_seen_begun) &&
                                !has_unlisted_work(process)));
}

static void append_argument(GString *text, const LdcLaunch *launch, size_t index)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcBinding *binding = argument->binding;
    const LdcParameter *parameter = &launch->parameters[index];
    g_string_append_printf(text, "%s%s=", index ? ", " : "", parameter->name);
    if (argument->memory) {
        ldc_memory_append_name(text, argument->memory, binding->offset);
        g_string_append_printf(
            text, " (%s)",
            argument->is_released ? "freed" : ldc_size_text(ldc_memory_size(argument->memory)));
    } else if (!binding || binding->kind != LDC_ARGUMENT_BYTES) {
        g_string_append(text, "unknown");
    } else if (parameter->kind != LDC_PARAMETER_VALUE) {
        g_string_append(text, ldc_binding_word(binding) ? "unknown memory" : "NULL");
    } else if (parameter->type->kind == LDC_TYPE_OPAQUE && binding->size > sizeof(uint64_t)) {
        g_string_append(text, ldc_size_text(binding->size));
    } else {
        ldc_append_values(text,
                          &(LdcValues){parameter->type, binding->bytes, binding->size, false});
    }
}

static void remark_arguments(LdcFinding *finding, const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; launch->parameters && i < MIN(launch->argument_count, MAX_SHOWN_ARGUMENTS);
         i++)
        append_argument(text, launch, i);
    if (text->len)
        ldc_finding_remark(finding, command->call.location, "its arguments were %s%s", text->str,
                           launch->argument_count > MAX_SHOWN_ARGUMENTS ? ", ..." : "");
}

// The innermost frame may be the driver's own code, as for an assert.
static void cite_line(LdcFinding *finding, const LdcProcess *process, const LdcRecord *fault)
{
    GBytes *image =
        ldc_build_image(g_hash_table_lookup(process->builds, LDC_KEY(fault->as.fault.build)));
    LdcWords frames = fault->as.fault.frames;
    for (size_t i = 0; image && !finding->kernel_line && i < MIN(frames.count, LDC_MAX_FRAMES);
         i++) {
        g_autofree char *file = NULL;
        unsigned line = ldc_find_device_line(image, frames.items[i], ldc_cuda_is_header, &file);
        if (line)
            ldc_finding_set_witness(finding, &(LdcWitness){.file = file, .line = line, .text = ""});
    }
}

static void report_unplaced(LdcReport *report, const LdcCall *call)
{
    LdcFinding *finding = ldc_report_add(
        report,
        &(LdcCause){.rule = &ldc_rule_api_error, .call = call, .detail = (uint32_t)call->status});
    if (finding)
        call->function->api->wording.explain_failure(finding, call);
}

static const char *explain(const LdcRecord *fault)
{
    const LdcCudaMeaning *meaning = ldc_cuda_find_meaning((int32_t)fault->as.fault.status);
    return meaning->kind == LDC_FAILURE_STICKY ? meaning->meaning
                                               : "it had a fault, which no call reported";
}

// It stands at the call that reported it, or else at the last launch.
static void report_dumped(LdcReport *report, const GPtrArray *suspects, const Reporter *reporter,
                          LdcProcess *process, const LdcRecord *fault)
{
    g_autoptr(GPtrArray) latest = g_ptr_array_new();
    ldc_cuda_list_latest(process, latest);
    const LdcCommand *last = latest->len ? latest->pdata[latest->len - 1] : NULL;
    const LdcCall unknown = {.process = process, .time = fault->time};
    const LdcCall *call = reporter->call.function ? &reporter->call : last ? &last->call : &unknown;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_kernel_fault, .call = call});
    if (!finding)
        return;
    const char *symbol = fault->as.fault.symbol;
    g_autofree char *name = ldc_demangle_name(symbol);
    g_autofree char *kernel =
        *symbol ? g_strdup_printf("kernel '%s'", name ? name : symbol) : g_strdup("a kernel");
    ldc_finding_say(finding, "the device stopped %s, in some launch up to here: %s", kernel,
                    explain(fault));
    cite_line(finding, process, fault);
    for (guint i = suspects->len; i-- > 0 && suspects->len - i <= MAX_SUSPECTS;)
        name_suspect(finding, suspects->pdata[i]);
    ldc_finding_fix(finding, "with CUDA_LAUNCH_BLOCKING=1 the faulty launch fails itself");
}

static void word(LdcFinding *finding, const GPtrArray *candidates, const LdcRecord *fault)
{
    const LdcCommand *command = candidates->pdata[0];
    const LdcProcess *process = command->call.process;
    bool has_dump = has_shape(command, fault);
    LdcWords item = has_dump ? fault->as.fault.item : (LdcWords){0};
    g_autofree char *thread =
        item.count == 3
            ? g_strdup_printf(" in thread %s",
                              ldc_item_text(item.items, command->launch.invocation.grid.dimensions))
            : NULL;
    const char *name = command->launch.operator_name;
    ldc_finding_say(finding, "the device stopped kernel '%s'%s%s%s: %s", command->launch.name,
                    name ? " of " : "", name ? name : "", thread ? thread : "", explain(fault));
    if (has_dump)
        cite_line(finding, process, fault);
    remark_arguments(finding, command);
    if (candidates->len > 1) {
        const LdcCommand *last = candidates->pdata[candidates->len - 1];
        ldc_finding_remark(finding, last->call.location,
                           "or else it was one of %u later launches of that kernel, up to %s; "
                           "CUDA_LAUNCH_BLOCKING=1 tells which",
                           candidates->len - 1, ldc_command_text(last));
    }
    if (finding->kernel_line || ldc_location_library(command->call.location))
        return;
    if (has_dump)
        ldc_finding_fix(finding, "build it with nvcc -lineinfo to get the kernel's line");
    else if (is_from_dump(fault))
        ldc_finding_fix(finding, "the thread had ended before the core dump; record with --deep");
    else
        ldc_finding_fix(finding, "for the thread and the line, record with --deep, or with "
                                 "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 and "
                                 "CUDA_COREDUMP_GENERATION_FLAGS=skip_nonrelocated_elf_images,"
                                 "skip_global_memory,skip_shared_memory,skip_local_memory,"
                                 "skip_constbank_memory,skip_abort");
}

static void on_faulted(void *report, LdcProcess *process, const LdcRecord *fault)
{
    Reporter *reporter = ldc_states_get(&process->states, &reporter_class);
    g_autoptr(GPtrArray) suspects = ldc_cuda_list_unfinished(process, NULL);
    // With CUDA_LAUNCH_BLOCKING=1, each launch reports its own fault.
    if (fault->blocking)
        g_ptr_array_set_size(suspects, 0);
    if (fault->blocking && reporter->launch)
        g_ptr_array_add(suspects, reporter->launch);
    if (place(suspects, process, fault)) {
        LdcCommand *command = suspects->pdata[0];

        LdcFinding *finding =
            ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_kernel_fault, .command = command});

        if (finding)
            word(finding, suspects, fault);
        if (finding && reporter->call.function)
            ldc_finding_remark(finding, reporter->call.location, "%s reported it here, as %s",
                               reporter->call.function->name, ldc_status_text(&reporter->call));
    } else if (is_from_dump(fault)) {
        report_dumped(report, suspects, reporter, process, fault);
    } else if (reporter->call.function) {
        report_unplaced(report, &reporter->call);
    }
    // This record comes between calls, so it does not explain the next call's failure.
    ((LdcReport *)report)->is_call_explained = false;
    clear_reporter(reporter);
    *reporter = (Reporter){0};
    ldc_cuda_forget_latest(process);
}

const LdcObserver ldc_cuda_faults_observer = {
    .enqueued = on_enqueued, .called = on_called, .faulted = on_faulted};
