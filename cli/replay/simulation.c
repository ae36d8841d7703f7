// Describes a capture to the simulator, and words its faults as `check` does.
#include "cli/replay/simulation.h"

#include "analyzer/kernels/json.h"
#include "analyzer/rules/fault_words.h"
#include "cli/replay/interface.h"

LdcInvocation ldc_replay_invocation(const LdcReplayCapture *capture, LdcKernelCode *kernel,
                                    LdcArgumentValue *values)
{
    for (size_t i = 0; i < capture->count; i++) {
        const LdcReplayArgument *argument = &capture->arguments[i];
        values[i] = (LdcArgumentValue){.is_null = argument->kind == LDC_REPLAY_NULL};
        if (argument->kind == LDC_REPLAY_VALUE)
            values[i].bytes = g_bytes_get_data(argument->in, &values[i].size);
    }
    LdcInvocation invocation = {kernel, {.dimensions = capture->dimensions}, values};
    for (unsigned i = 0; i < 3; i++) {
        bool is_used = i < capture->dimensions;
        invocation.grid.global[i] = is_used ? capture->global[i] : 1;
        invocation.grid.offset[i] = is_used ? capture->offset[i] : 0;
        invocation.grid.local[i] = is_used ? capture->local[i] : capture->local[0] != 0;
    }
    return invocation;
}

static const LdcApi *api_of(const LdcReplayJob *job)
{
    const LdcApi *const *api = ldc_apis;
    while (g_strcmp0((*api)->wording.capture, job->interface->name) != 0)
        api++;
    return *api;
}

static LdcArgumentMemory memory_of(const LdcReplayJob *job, const LdcReplayArgument *argument)
{
    LdcArgumentMemory memory = {.room = {0, (int64_t)MIN(argument->size, INT64_MAX / 4)}};
    if (!ldc_replay_is_memory(argument)) {
        memory.has_room = argument->kind == LDC_REPLAY_LOCAL;
        return memory;
    }
    memory.storage = &job->capture.arguments[argument->first_view];
    memory.base = argument->origin;
    if (argument->kind == LDC_REPLAY_IMAGE) {
        static const char *const sizes[] = {"width", "height", "depth"};
        json_object *image = json_object_object_get(argument->description, "image");
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
            memory.image[i] = ldc_json_size(image, sizes[i]);
        return memory;
    }
    // A pointer may reach back to the start of its allocation. A sub-buffer may not.
    if (argument->kind == LDC_REPLAY_SVM || api_of(job)->has_raw_pointers) {
        memory.room.begin = -(int64_t)MIN(argument->origin, INT64_MAX / 4);
        memory.misalignment = argument->origin % LDC_LARGEST_ALIGNMENT;
    }
    memory.has_room = true;
    memory.contents = g_bytes_get_data(argument->in, NULL);
    return memory;
}

static void quote(LdcDeepFinding *finding, const LdcReplayJob *job, const LdcWitness *witness)
{
    g_autofree char *text = g_strdup(witness->text ? witness->text : "");
    LdcSourceLine origin = ldc_witness_origin(witness);
    if (witness->line)
        g_ptr_array_add(
            finding->lines,
            g_strdup_printf("%s, line %u%s%s", origin.file ? origin.file : job->capture.kernel,
                            origin.line, *text ? ":   " : "", g_strdelimit(text, "\t", ' ')));
}

static void name_header(const LdcReplayJob *job, LdcWitness *witness)
{
    if (witness->file && job->interface->name_header)
        witness->file = job->interface->name_header(job, witness->file);
}

static void add_fault(LdcDeepFindings *deep, const LdcReplayJob *job, const LdcGrid *grid,
                      LdcKernelFault *fault)
{
    name_header(job, &fault->place.witness);
    name_header(job, &fault->other.witness);
    const LdcReplayCapture *capture = &job->capture;
    const LdcWitness *witness = &fault->place.witness, *other = &fault->other.witness;
    g_autofree char *cause = g_strdup_printf("%u %zu", fault->kind, fault->region);
    LdcDeepFinding *finding = ldc_deep_findings_add(deep, capture, ldc_fault_rule(fault), cause, 1);
    if (!finding)
        return;
    finding->message = ldc_fault_describe(fault, api_of(job), capture->kernel, grid, &finding->fix);
    quote(finding, job, witness);
    if (other->line != witness->line || g_strcmp0(other->file, witness->file) != 0)
        quote(finding, job, other);
}

// Returns whether there is any.
static bool note_gaps(LdcReplayJob *job, const LdcSimulation *simulation)
{
    if (simulation->gaps & LDC_UNSEEN_LOCAL_SIZE)
        ldc_replay_note(job, "the local size is open, and the kernel depends on it; set one in "
                             "problem_size");
    else if (simulation->gaps & LDC_UNSEEN_BUDGET || !simulation->has_all_groups)
        ldc_replay_note(job, "the launch passes --time-limit or the simulator's memory, so a fault "
                             "may have been missed");
    else if (simulation->gaps || simulation->has_unchecked_access)
        ldc_replay_note(job, "some accesses depend on values that the simulator does not compute, "
                             "such as pixels, and were not checked");
    else
        return false;
    return true;
}

LdcReplayVerdict ldc_replay_simulate(LdcDeepFindings *deep, LdcReplayJob *job,
                                     LdcKernelCode *kernel)
{
    const LdcReplayCapture *capture = &job->capture;
    g_autofree LdcArgumentValue *values = g_new(LdcArgumentValue, capture->count);
    g_autofree LdcArgumentMemory *memories = g_new(LdcArgumentMemory, capture->count);
    for (size_t i = 0; i < capture->count; i++)
        memories[i] = memory_of(job, &capture->arguments[i]);
    LdcInvocation invocation = ldc_replay_invocation(capture, kernel, values);
    const LdcSimulation *simulation = ldc_invocation_simulate_until(
        &invocation, memories, ldc_json_size(job->manifest, "shared"),
        g_get_monotonic_time() + job->settings->time_limit * G_TIME_SPAN_SECOND);
    if (simulation->gaps & LDC_UNSEEN_UNSUPPORTED && !simulation->fault_count)
        return LDC_REPLAY_FAILED;
    for (size_t i = 0; i < simulation->fault_count; i++) {
        LdcKernelFault fault = simulation->faults[i];
        add_fault(deep, job, &invocation.grid, &fault);
    }
    // A fault leaves unknown values behind, which need no note of their own.
    return !simulation->fault_count && note_gaps(job, simulation) ? LDC_REPLAY_PARTLY_SIMULATED
                                                                  : LDC_REPLAY_SIMULATED;
}
