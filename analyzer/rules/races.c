// Rules on commands that touch the same bytes with nothing to order them, or while those are
// mapped.
#include "analyzer/rules/races.h"

#include "analyzer/model/text.h"
#include "analyzer/rules/conflicts.h"
#include "analyzer/rules/whole_buffers.h"

enum { MAX_PARTNERS = 8 };

static const LdcStateClass pending_class = {sizeof(LdcPending), ldc_pending_clear};

const LdcPending *ldc_races_pending(const LdcStorage *storage)
{
    return ldc_states_find(&storage->states, &pending_class);
}

// The findings of one command: each other place in the program counts once.
typedef struct {
    LdcReport *report;
    size_t count;
    const LdcLocation *sites[MAX_PARTNERS];
} Partners;

static bool prove_anew(Partners *partners, const LdcAccess *earlier, const LdcAccess *later,
                       LdcConflict *conflict)
{
    const LdcLocation *site = ldc_location_site(earlier->command->call.location);
    for (size_t i = 0; i < partners->count; i++) {
        if (partners->sites[i] == site)
            return false;
    }
    if (partners->count == MAX_PARTNERS ||
        !ldc_conflict_prove(partners->report, later, earlier, conflict))
        return false;
    partners->sites[partners->count++] = site;
    return true;
}

static LdcFinding *add(LdcReport *report, const LdcRule *rule, const LdcAccess *earlier,
                       const LdcAccess *later, const LdcConflict *conflict)
{
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = rule,
                                           .command = later->command,
                                           .earlier = earlier->command,
                                           .other = ldc_location_label(ldc_location_site(
                                               earlier->command->call.location))});
    if (!finding)
        return NULL;
    if (later->command->kind == LDC_COMMAND_LAUNCH)
        ldc_conflict_cite(finding, later, &conflict->witnesses[0]);
    else
        ldc_conflict_cite(finding, earlier, &conflict->witnesses[1]);
    return finding;
}

static const char *action_of(const LdcAccess *access)
{
    if (access->command->kind == LDC_COMMAND_MAP)
        return access->direction == LDC_WRITE ? "maps for writing" : "maps for reading";
    return ldc_verb(access->direction);
}

// `earlier` is a live map, or an unmap that nothing orders before `later`.
static void report_mapped(Partners *partners, const LdcAccess *earlier, const LdcAccess *later)
{
    LdcConflict conflict;
    LdcFinding *finding =
        prove_anew(partners, earlier, later, &conflict)
            ? add(partners->report, &ldc_rule_use_while_mapped, earlier, later, &conflict)
            : NULL;
    if (!finding)
        return;
    const LdcCommand *other = earlier->command;
    bool is_unmap = other->kind == LDC_COMMAND_UNMAP;
    g_autofree char *bytes = ldc_conflict_describe(&conflict, later);
    ldc_finding_say(finding, "%s %s %s, which %s mapped for %s", ldc_command_text(later->command),
                    action_of(later), bytes, is_unmap ? "may still be" : "is",
                    earlier->direction == LDC_WRITE ? "writing" : "reading");
    ldc_finding_remark(finding, (is_unmap ? other->mapping.map : other)->call.location,
                       "it was mapped here");
    if (is_unmap)
        LDC_WORDING(ldc_command_api(later->command), advise_order)(finding, other, later->command);
    else
        ldc_finding_fix(finding, "unmap it before this command");
}

static const LdcKernelCode *code_of(const LdcAccess *access)
{
    const LdcCommand *command = access->command;
    return command->kind == LDC_COMMAND_LAUNCH ? command->launch.invocation.kernel : NULL;
}

static bool is_atomic(const LdcAccess *access)
{
    return ldc_kernel_code_is_atomic(code_of(access), access->parameter, access->direction);
}

// A kernel may order its accesses itself, with a fence and a flag.
static bool may_be_signalled(const LdcAccess *earlier, const LdcAccess *later)
{
    return ldc_kernel_code_may_signal(code_of(earlier), code_of(later)) ||
           (code_of(earlier) && ldc_kernel_code_may_signal(code_of(later), code_of(earlier)));
}

static void on_unordered(const LdcAccess *earlier, const LdcAccess *later, void *data)
{
    Partners *partners = data;
    // check_mappings() handles live maps. What conflicts with an unmap has conflicted with its map.
    if (earlier->command->kind == LDC_COMMAND_MAP || later->command->kind == LDC_COMMAND_UNMAP)
        return;
    if (earlier->command->kind == LDC_COMMAND_UNMAP) {
        report_mapped(partners, earlier, later);
        return;
    }
    if (is_atomic(earlier) && is_atomic(later))
        return;
    if (may_be_signalled(earlier, later)) {
        ldc_coverage_leave_open(
            &partners->report->coverage,
            (later->command->kind == LDC_COMMAND_LAUNCH ? later : earlier)->command,
            LDC_OPEN_HAND_OFF);
        return;
    }
    LdcConflict conflict;
    LdcFinding *finding = prove_anew(partners, earlier, later, &conflict)
                              ? add(partners->report, &ldc_rule_race, earlier, later, &conflict)
                              : NULL;
    if (!finding)
        return;
    g_autofree char *bytes = ldc_conflict_describe(&conflict, later);
    ldc_finding_say(finding, "%s %s %s, which %s %s, and nothing orders the two",
                    ldc_command_text(later->command), action_of(later), bytes,
                    ldc_command_text(earlier->command), action_of(earlier));
    LDC_WORDING(ldc_command_api(later->command), advise_order)
    (finding, earlier->command, later->command);
}

static void check_mappings(Partners *partners, const LdcAccess *access)
{
    const LdcCommand *command = access->command;
    const LdcStorage *storage = access->memory->storage;
    if (command->kind == LDC_COMMAND_UNMAP ||
        !ldc_process_trusts(command->call.process, access->memory))
        return;
    size_t seen = 0;
    for (const GList *link = ldc_storage_mappings(storage)->tail; link && seen++ < LDC_MAX_MAPPINGS;
         link = link->prev) {
        const LdcCommand *map = link->data;
        int writers = (map->accesses[0].direction == LDC_WRITE) + (access->direction == LDC_WRITE);
        // The specification forbids overlapping maps only where both write.
        if (map->mapping.is_live && writers >= (command->kind == LDC_COMMAND_MAP ? 2 : 1))
            report_mapped(partners, &map->accesses[0], access);
        if (map->mapping.is_live && map->accesses[0].is_valid)
            ldc_whole_buffers_check_map(partners->report, &map->accesses[0], access);
    }
    partners->report->uncompared += seen > LDC_MAX_MAPPINGS;
}

static void on_ready(void *report, LdcCommand *command)
{
    Partners partners = {.report = report};
    for (size_t i = 0; i < command->access_count; i++) {
        const LdcAccess *access = &command->accesses[i];
        LdcStorage *storage = access->memory ? access->memory->storage : NULL;
        if (!storage || !access->is_valid || !storage->views)
            continue;
        if (storage->is_untracked && !access->memory->has_raw_address &&
            !access->memory->object.api->races_untracked)
            continue;
        check_mappings(&partners, access);
        ldc_whole_buffers_check_order(report, access);
        partners.report->uncompared += !ldc_pending_add(
            ldc_states_get(&storage->states, &pending_class), access, on_unordered, &partners);
    }
}

static const LdcObserver observer = {.ready = on_ready};

const LdcRule ldc_rule_race = {"race", LDC_ERROR, &observer};
const LdcRule ldc_rule_use_while_mapped = {"use-while-mapped", LDC_ERROR, NULL};
