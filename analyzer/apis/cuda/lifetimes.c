// Freed arguments, and stream-ordered memory, which lives between two commands.
#include "analyzer/apis/cuda/lifetimes.h"

#include "analyzer/apis/cuda/functions.h"
#include "analyzer/apis/cuda/launches.h"
#include "analyzer/apis/cuda/streams.h"
#include "analyzer/model/text.h"
#include "tracepoints/format.h"

// Of more unordered commands that use one allocation, the oldest are forgotten.
enum { MAX_USERS = 64 };

#define GRAPH_FIX \
    "keep it for as long as the graph is launched, or update the graph or capture it anew"

// Of one stream-ordered allocation. Each member may be NULL.
typedef struct {
    LdcCommand *allocation;
    GPtrArray *users; // of LdcCommand: the latest, which no other is known to follow
} Life;

static void clear_life(void *data)
{
    Life *life = data;
    ldc_command_drop(life->allocation);
    g_clear_pointer(&life->users, g_ptr_array_unref);
}

static Life *life_of(const LdcMemory *memory)
{
    static const LdcStateClass class = {sizeof(Life), clear_life};
    return ldc_states_get(&memory->storage->states, &class);
}

void ldc_cuda_note_allocation(LdcMemory *memory, LdcCommand *command)
{
    Life *life = life_of(memory);
    if (!life->allocation)
        life->allocation = ldc_command_hold(command);
}

void ldc_cuda_releasing(const LdcCall *call, LdcObject *object)
{
    if (object->kind == LDC_OBJECT_MEMORY &&
        !(((const LdcMemory *)object)->flags & TRACE_MEMORY_STREAM_ORDERED))
        ldc_cuda_wait_for_device(call);
}

static const char *ended(const LdcObject *object)
{
    return object->kind == LDC_OBJECT_MEMORY ? "freed" : "destroyed";
}

static void remark_life(LdcFinding *finding, const LdcObject *object)
{
    ldc_finding_remark(finding, object->released, "it was %s here", ended(object));
    ldc_finding_remark(finding, object->created, "it was created here");
}

char *ldc_cuda_describe_leak(const LdcObject *object, const char **fix)
{
    (void)fix;
    return g_strdup_printf("%s that is created here is never %s", ldc_object_text(object),
                           ended(object));
}

void ldc_cuda_explain_released(LdcFinding *finding, const LdcCall *call, const LdcObject *object)
{
    bool is_second = finding->rule == &ldc_rule_double_release;
    ldc_finding_say(finding, "%s is given %s, which is %s already", call->function->name,
                    ldc_object_text(object), ended(object));
    remark_life(finding, object);
    if (call->is_node && !is_second)
        ldc_finding_fix(finding, GRAPH_FIX);
    else
        ldc_finding_fix(finding, "%s it %s", object->kind == LDC_OBJECT_MEMORY ? "free" : "destroy",
                        is_second ? "only once" : "after this call");
}

// A pointer that the kernel does not follow is harmless, and one at a border may be a neighbour's.
static bool is_meant(const LdcCommand *command, size_t index)
{
    const LdcLaunch *launch = &command->launch;
    if (launch->operands)
        return MAX(launch->operands[index].shares[LDC_READ],
                   launch->operands[index].shares[LDC_WRITE]) >= LDC_SHARE_SOME;
    // A member may be stale bytes in a struct's padding, and a library may be given a block that it
    // does not need.
    bool is_touched = !launch->footprints && !launch->arguments[index].memory->segment &&
                      index < launch->argument_count - launch->member_count;
    bool is_bounded = false;
    for (size_t i = 0; launch->footprints && i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        if (access->parameter != index || ldc_range_is_empty(access->region.bounds))
            continue;
        is_touched = true;
        is_bounded |= launch->footprints[index].extents[access->direction].begin != INT64_MIN;
    }
    return is_bounded || (is_touched && !ldc_cuda_is_at_border(command, index));
}

static void on_enqueued(void *report, LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    if (command->kind != LDC_COMMAND_LAUNCH || ldc_command_api(command) != &ldc_cuda_api ||
        !launch->is_sure)
        return;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcLaunchArgument *argument = &launch->arguments[i];
        if (!argument->is_released || !argument->memory || !is_meant(command, i))
            continue;
        LdcFinding *finding = ldc_report_add(
            report,
            &(LdcCause){.rule = &ldc_rule_use_after_release, .command = command, .detail = i});
        if (!finding)
            continue;
        ldc_finding_say(finding, "argument %s of %s '%s' points into %s, which is freed already",
                        ldc_parameter_text(launch->parameters, i),
                        launch->operands ? "operator" : "kernel", ldc_launch_title(launch),
                        ldc_object_text(argument->memory));
        remark_life(finding, &argument->memory->object);
        ldc_finding_fix(finding, "%s",
                        command->call.is_node ? GRAPH_FIX : "free it after this launch");
    }
}

// With `later` NULL: whether the host knows by now that `earlier` is complete.
static bool is_before(const LdcCommand *earlier, const LdcCommand *later)
{
    return !earlier->is_ordered || earlier->order_epoch != earlier->call.process->order_epoch ||
           ldc_stamp_is_complete(&earlier->stamp) ||
           (later && ldc_stamp_precedes(&earlier->stamp, &later->stamp));
}

static void check_allocation(LdcReport *report, const LdcMemory *memory, const LdcCommand *user)
{
    const LdcCommand *allocation = life_of(memory)->allocation;
    LdcFinding *finding =
        allocation && !is_before(allocation, user)
            ? ldc_report_add(report,
                             &(LdcCause){.rule = &ldc_rule_use_after_release, .command = user})
            : NULL;
    if (!finding)
        return;
    ldc_finding_say(finding, "%s uses %s, and nothing orders it after the allocation",
                    ldc_command_text(user), ldc_object_text(memory));
    ldc_finding_remark(finding, allocation->call.location,
                       "it was allocated here, on another stream");
    ldc_finding_fix(finding, "record an event after the allocation, and have this stream wait for "
                             "it with cudaStreamWaitEvent");
}

static void add_user(Life *life, LdcCommand *command)
{
    if (!life->users)
        life->users = g_ptr_array_new_with_free_func(ldc_command_drop);
    for (guint i = life->users->len; i-- > 0;) {
        if (is_before(life->users->pdata[i], command) || (i == 0 && life->users->len == MAX_USERS))
            g_ptr_array_remove_index(life->users, i);
    }
    g_ptr_array_add(life->users, ldc_command_hold(command));
}

static void on_ready(void *report, LdcCommand *command)
{
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        const LdcMemory *memory = access->memory;
        if (!memory || !(memory->flags & TRACE_MEMORY_STREAM_ORDERED) || !memory->storage->views ||
            memory->segment || ldc_range_is_empty(access->region.bounds) ||
            (i && command->accesses[i - 1].memory == memory))
            continue;
        check_allocation(report, memory, command);
        add_user(life_of(memory), command);
    }
}

static void on_object_released(void *report, const LdcCall *call, LdcObject *object)
{
    const LdcMemory *memory = (const LdcMemory *)object;
    if (object->kind != LDC_OBJECT_MEMORY || !(memory->flags & TRACE_MEMORY_STREAM_ORDERED) ||
        !ldc_process_trusts(call->process, object))
        return;
    const LdcCommand *freeing = ldc_thread_call(call->process->thread)->command, *user = NULL;
    const GPtrArray *users = life_of(memory)->users;
    for (guint i = 0; users && i < users->len; i++)
        user = is_before(users->pdata[i], freeing) ? user : users->pdata[i];
    if (!users && freeing)
        check_allocation(report, memory, freeing);
    LdcFinding *finding =
        user
            ? ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_use_after_release, .call = call})
            : NULL;
    if (!finding)
        return;
    ldc_finding_say(finding, "%s frees %s, which %s may still use", call->function->name,
                    ldc_object_text(memory), ldc_command_text(user));
    ldc_finding_remark(finding, user->call.location, "that command was enqueued here%s",
                       freeing ? ", on another stream" : "");
    ldc_finding_fix(finding, "free it with cudaFreeAsync on that command's stream, or on one that "
                             "waits for it with cudaStreamWaitEvent");
}

const LdcObserver ldc_cuda_lifetimes_observer = {
    .enqueued = on_enqueued, .ready = on_ready, .object_released = on_object_released};
