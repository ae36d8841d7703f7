// Accesses whose bounds overlap are left to races.c.
#include "analyzer/rules/whole_buffers.h"

#include "analyzer/model/text.h"

// The latest accesses to a storage, by whether they are through a sub-buffer, and by direction.
typedef struct {
    const LdcAccess *accesses[2][2]; // each holds its command; or NULL
} Latest;

static void replace(const LdcAccess **place, const LdcAccess *access)
{
    const LdcAccess *old = *place;
    *place = access;
    if (access)
        ldc_command_hold(access->command);
    if (old)
        ldc_command_drop(old->command);
}

static void clear_latest(void *data)
{
    Latest *latest = data;
    for (size_t i = 0; i < 4; i++)
        replace(&latest->accesses[i / 2][i % 2], NULL);
}

static const LdcStateClass latest_class = {sizeof(Latest), clear_latest};

static bool is_part(const LdcAccess *access)
{
    return access->memory->kind == LDC_MEMORY_SUB_BUFFER;
}

static bool is_comparable(const LdcAccess *access)
{
    return (is_part(access) || access->memory->kind == LDC_MEMORY_BUFFER) &&
           access->command->kind != LDC_COMMAND_MAP && access->command->kind != LDC_COMMAND_UNMAP;
}

static LdcFinding *add(LdcReport *report, const LdcRule *rule, LdcSeverity severity,
                       const LdcAccess *earlier, const LdcAccess *later)
{
    if (ldc_ranges_overlap(earlier->region.bounds, later->region.bounds))
        return NULL;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){rule, .command = later->command, .detail = severity,
                                           .other = ldc_location_label(ldc_location_site(
                                               earlier->command->call.location))});
    if (finding)
        finding->severity = severity;
    return finding;
}

void ldc_whole_buffers_check_map(LdcReport *report, const LdcAccess *mapped,
                                 const LdcAccess *access)
{
    bool are_siblings = is_part(mapped) && is_part(access) && mapped->memory != access->memory;
    LdcFinding *finding = mapped->direction == LDC_WRITE && is_comparable(access) && !are_siblings
                              ? add(report, &ldc_rule_use_while_mapped, LDC_NOTE, mapped, access)
                              : NULL;
    if (!finding)
        return;
    ldc_finding_say(finding,
                    "%s uses %s while other bytes of it are mapped for writing, which OpenCL "
                    "leaves undefined",
                    ldc_command_text(access->command), ldc_object_text(access->memory));
    ldc_finding_remark(finding, mapped->command->call.location, "it was mapped here");
    ldc_finding_fix(finding, "unmap it first, or use two sub-buffers that do not overlap");
}

// Between devices a driver copies whole buffers, and one copy can undo what the other wrote.
static void compare(LdcReport *report, const LdcAccess *earlier, const LdcAccess *later)
{
    const LdcCommand *first = earlier->command, *second = later->command;
    if (first == second || first->order_epoch != second->order_epoch ||
        ldc_stamp_is_complete(&first->stamp) || ldc_stamp_precedes(&first->stamp, &second->stamp))
        return;
    const LdcDevice *one = first->queue->device, *other = second->queue->device;
    bool has_two_devices = one && other && one != other;
    LdcFinding *finding =
        add(report, &ldc_rule_race, has_two_devices ? LDC_WARNING : LDC_NOTE, earlier, later);
    if (!finding)
        return;
    ldc_finding_say(finding,
                    "%s uses %s with no order to %s, which uses other bytes through %s%s; OpenCL "
                    "leaves that undefined unless both only read",
                    ldc_command_text(second), ldc_object_text(later->memory),
                    ldc_command_text(first), is_part(earlier) ? "a sub-buffer" : "its parent",
                    has_two_devices ? " on another device" : "");
    LDC_WORDING(ldc_command_api(second), advise_order)(finding, first, second);
}

void ldc_whole_buffers_check_order(LdcReport *report, const LdcAccess *access)
{
    LdcStorage *storage = access->memory->storage;
    if (storage->views < 2 || !is_comparable(access))
        return;
    Latest *latest = ldc_states_get(&storage->states, &latest_class);
    const LdcAccess **others = latest->accesses[!is_part(access)];
    if (others[LDC_WRITE])
        compare(report, others[LDC_WRITE], access);
    if (others[LDC_READ] && access->direction == LDC_WRITE)
        compare(report, others[LDC_READ], access);
    replace(&latest->accesses[is_part(access)][access->direction], access);
}
