// The rule on work-items that index outside a buffer or a local argument.
#include "analyzer/rules/kernel_bounds.h"

#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"

#include <inttypes.h>

bool ldc_bounds_find_room(const LdcCommand *command, size_t index, LdcExtent *room)
{
    const LdcLaunch *launch = &command->launch;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcBinding *binding = argument->binding;
    LdcParameterKind kind = launch->parameters[index].kind;
    *room = (LdcExtent){0, 0};
    if (kind == LDC_PARAMETER_LOCAL && binding && binding->kind == LDC_ARGUMENT_NULL) {
        room->end = (int64_t)MIN(binding->size, INT64_MAX);
        return true;
    }
    if (kind != LDC_PARAMETER_GLOBAL)
        return false;
    if (!argument->memory)
        return launch->invocation.arguments[index].is_null &&
               !ldc_command_api(command)->reports_null_pointers;
    room->begin = -(int64_t)binding->offset;
    room->end = room->begin + (int64_t)ldc_memory_size(argument->memory);
    return !argument->is_released && argument->memory->kind != LDC_MEMORY_IMAGE;
}

char *ldc_bounds_describe_room(const LdcLaunch *launch, size_t index, uint64_t bytes)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcType *type = launch->parameters[index].type;
    if (launch->invocation.arguments[index].is_null)
        return g_strdup("the argument is NULL");
    const char *holder =
        argument->memory ? ldc_object_text(argument->memory) : "the local argument";
    if (!type->size || bytes % type->size || !*type->name)
        return g_strdup_printf("%s holds %" PRIu64 " byte%s", holder, bytes, ldc_plural(bytes));
    return g_strdup_printf("%s holds %" PRIu64 " %s%s", holder, bytes / type->size, type->name,
                           ldc_plural(bytes / type->size));
}

static void word(LdcFinding *finding, const LdcCommand *command, size_t index,
                 LdcDirection direction, LdcExtent room, const LdcWitness *witness)
{
    const LdcLaunch *launch = &command->launch;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcParameter *parameter = &launch->parameters[index];
    int64_t byte = witness->extent.begin < room.begin ? witness->extent.begin
                                                      : MAX(witness->extent.begin, room.end);
    int64_t size = (int64_t)MAX(parameter->type->size, 1);
    g_autofree char *holding =
        ldc_bounds_describe_room(launch, index, (uint64_t)(room.end - room.begin));
    ldc_finding_say(finding, "in kernel '%s', %s %s %s %s[%" PRId64 "]; %s", launch->name,
                    LDC_WORDING(ldc_command_api(command), work_item),
                    ldc_item_text(witness->item, launch->invocation.grid.dimensions),
                    ldc_verb(direction), parameter->name, byte / size - (byte % size < 0), holding);
    ldc_finding_set_witness(finding, witness);
    if (argument->memory)
        ldc_finding_remark_creation(finding, argument->memory);
    if (ldc_command_api(command)->bind_arguments && room.begin)
        ldc_finding_remark(finding, argument->binding->location, "'%s' points %s into the buffer",
                           parameter->name, ldc_size_text(argument->binding->offset));
    else if (!argument->memory || room.begin)
        ldc_finding_remark(finding, argument->binding->location, "'%s' was set here%s",
                           parameter->name, room.begin ? ", to an address within the buffer" : "");
}

void ldc_bounds_report(LdcReport *report, const LdcCommand *command, size_t index,
                       LdcDirection direction, const LdcWitness *witness)
{
    LdcExtent room;
    ldc_bounds_find_room(command, index, &room);
    LdcFinding *finding = ldc_report_add(
        report,
        &(LdcCause){.rule = &ldc_rule_kernel_out_of_bounds, .command = command, .detail = index});
    if (finding)
        word(finding, command, index, direction, room, witness);
}

// Finds an access that surely lies outside `room`. Sets `is_undecided` where there may be one.
static bool find_overrun(const LdcInvocation *invocation, size_t index, LdcDirection direction,
                         LdcExtent reach, LdcExtent room, LdcWitness *witness, bool *is_undecided)
{
    LdcExtent outside[] = {{room.end, INT64_MAX}, {INT64_MIN, room.begin}};
    for (size_t side = 0; side < G_N_ELEMENTS(outside); side++) {
        if (MAX(reach.begin, outside[side].begin) >= MIN(reach.end, outside[side].end))
            continue;
        LdcSearch search =
            ldc_invocation_find_access(invocation, index, direction, outside[side], witness);
        if (search == LDC_SEARCH_FOUND && witness->certain)
            return true;
        *is_undecided |= search != LDC_SEARCH_NONE;
    }
    return false;
}

bool ldc_bounds_is_raw(const LdcCommand *command, size_t index)
{
    const LdcMemory *memory = command->launch.arguments[index].memory;
    return ldc_command_api(command)->has_raw_pointers || (memory && memory->has_raw_address);
}

// Whether the pointer is surely meant for the allocation that it lies in. A raw one may be offset
// from another, as in `a - 1`, so the kernel must also make an access within `room` through it.
static bool is_anchored(const LdcCommand *command, size_t index, LdcExtent room)
{
    const LdcLaunch *launch = &command->launch;
    if (!ldc_bounds_is_raw(command, index))
        return true;
    for (LdcDirection direction = LDC_READ; direction <= LDC_WRITE; direction++) {
        LdcWitness witness;
        if (ldc_invocation_find_access(&launch->invocation, index, direction, room, &witness) ==
                LDC_SEARCH_FOUND &&
            witness.certain)
            return true;
    }
    return false;
}

bool ldc_bounds_is_reported(const LdcCommand *command, size_t index, LdcFootprint footprint)
{
    const LdcLaunch *launch = &command->launch;
    LdcExtent room;
    LdcWitness witness;
    bool is_undecided = false;
    return ldc_bounds_find_room(command, index, &room) &&
           (find_overrun(&launch->invocation, index, LDC_WRITE, footprint.extents[LDC_WRITE], room,
                         &witness, &is_undecided) ||
            find_overrun(&launch->invocation, index, LDC_READ, footprint.extents[LDC_READ], room,
                         &witness, &is_undecided)) &&
           is_anchored(command, index, room);
}

static bool check(LdcReport *report, LdcCommand *command, size_t index, LdcDirection direction,
                  LdcExtent room)
{
    const LdcLaunch *launch = &command->launch;
    LdcWitness witness;
    bool is_undecided = false;
    if (!find_overrun(&launch->invocation, index, direction,
                      launch->footprints[index].extents[direction], room, &witness,
                      &is_undecided)) {
        if (is_undecided)
            ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_BOUNDS);
        return false;
    }
    if (!is_anchored(command, index, room)) {
        ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_ALLOCATION);
        return false;
    }
    ldc_bounds_report(report, command, index, direction, &witness);
    return true;
}

// Whether the kernel may use a pointer whose bounds are not known, as it lies in no known memory.
static bool is_unbounded(const LdcLaunch *launch, size_t index)
{
    LdcParameterKind kind = launch->parameters[index].kind;
    if ((kind != LDC_PARAMETER_GLOBAL && kind != LDC_PARAMETER_LOCAL) ||
        launch->arguments[index].is_released)
        return false;
    for (LdcDirection direction = LDC_READ; direction <= LDC_WRITE; direction++) {
        LdcExtent reach = launch->footprints[index].extents[direction];
        if (reach.begin < reach.end)
            return true;
    }
    return false;
}

static void on_enqueued(void *data, LdcCommand *command)
{
    LdcReport *report = data;
    const LdcLaunch *launch = &command->launch;
    if (command->kind != LDC_COMMAND_LAUNCH || !launch->footprints)
        return;
    // No rule sees what the kernel touches through a pointer that is not a parameter.
    if (ldc_kernel_code_follows_stored_pointers(launch->invocation.kernel))
        ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_STORED_POINTER);
    for (size_t i = 0; i < launch->argument_count; i++) {
        LdcExtent room;
        if (!ldc_bounds_find_room(command, i, &room)) {
            if (is_unbounded(launch, i))
                ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_ALLOCATION);
        } else if (!check(report, command, i, LDC_WRITE, room)) {
            check(report, command, i, LDC_READ, room);
        }
    }
}

static const LdcObserver observer = {.enqueued = on_enqueued};

const LdcRule ldc_rule_kernel_out_of_bounds = {"kernel-out-of-bounds", LDC_ERROR, &observer};
