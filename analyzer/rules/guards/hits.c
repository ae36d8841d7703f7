// Words the finding for an overwritten guard zone.
#include "analyzer/rules/guards/hits.h"

#include "analyzer/model/text.h"
#include "analyzer/rules/kernel_bounds.h"

#include <inttypes.h>

// A guard's result arrives during some later call, and does not explain that call's failure.
static LdcFinding *add(LdcReport *report, const LdcCause *cause)
{
    bool was_explained = report->is_call_explained;
    LdcFinding *finding = ldc_report_add(report, cause);
    report->is_call_explained = was_explained;
    return finding;
}

static char *describe_bytes(int64_t first, int64_t last)
{
    return first == last ? g_strdup_printf("byte %" PRId64, first)
                         : g_strdup_printf("bytes between %" PRId64 " and %" PRId64, first, last);
}

static int64_t element_at(int64_t byte, const LdcParameter *parameter)
{
    int64_t size = (int64_t)MAX(parameter->type->size, 1);
    return byte / size - (byte % size < 0);
}

// A store to those very bytes, or else one whose place depends on data.
static void name_store(LdcFinding *finding, const LdcLaunch *launch, size_t index, int64_t byte)
{
    LdcWitness witness;
    if (ldc_invocation_find_access(&launch->invocation, index, LDC_WRITE,
                                   (LdcExtent){byte, byte + 1}, &witness) == LDC_SEARCH_FOUND) {
        ldc_finding_set_witness(finding, &witness);
    } else if (ldc_invocation_find_access(&launch->invocation, index, LDC_WRITE, LDC_EXTENT_ANY,
                                          &witness) == LDC_SEARCH_FOUND &&
               witness.extent.begin == INT64_MIN) {
        ldc_finding_set_witness(finding, &witness);
        ldc_finding_fix(finding,
                        "check the index of this store, and of any other to '%s' that depends on "
                        "data",
                        launch->parameters[index].name);
    }
}

void ldc_hit_attribute(LdcReport *report, const LdcHit *hit, const LdcCommand *writer, size_t index)
{
    LdcFinding *finding = add(
        report,
        &(LdcCause){.rule = &ldc_rule_kernel_out_of_bounds, .command = writer, .detail = index});
    if (!finding)
        return;
    const LdcLaunch *launch = &writer->launch;
    const LdcMemory *memory = launch->arguments[index].memory;
    int64_t first = hit->first - (int64_t)memory->range.begin,
            last = hit->last - (int64_t)memory->range.begin;
    g_autofree char *bytes = describe_bytes(first, last);
    int64_t offset = (int64_t)launch->arguments[index].binding->offset;
    first -= offset;
    last -= offset;
    if (launch->parameters && launch->parameters[index].kind != LDC_PARAMETER_VALUE) {
        const LdcParameter *parameter = &launch->parameters[index];
        g_autofree char *holding = ldc_bounds_describe_room(launch, index, ldc_memory_size(memory));
        g_autoptr(GString) elements = g_string_new(NULL);
        g_string_printf(elements, "%s[%" PRId64 "]", parameter->name, element_at(first, parameter));
        if (element_at(first, parameter) != element_at(last, parameter))
            g_string_append_printf(elements, " and %s[%" PRId64 "]", parameter->name,
                                   element_at(last, parameter));
        ldc_finding_say(finding, "kernel '%s' wrote %s; %s", launch->name, elements->str, holding);
        if (!launch->unanalyzed)
            name_store(finding, launch, index, first);
    } else {
        ldc_finding_say(finding, "kernel '%s' wrote outside argument %s; %s holds %s", launch->name,
                        ldc_parameter_text(NULL, index), ldc_object_text(memory),
                        ldc_size_text(ldc_memory_size(memory)));
    }

    ldc_finding_remark(finding, memory->object.created,
                       "%s was created here; its guard zone showed a write to %s",
                       ldc_object_text(memory), bytes);
}

void ldc_hit_report(LdcReport *report, const LdcHit *hit, LdcCommand *const *suspects)
{
    // The finding is placed at the buffer's creation, as any one launch may be the wrong one.
    LdcCall creation = {.process = hit->command->call.process,
                        .location = hit->memory->object.created,
                        .scope = hit->command->call.scope};
    LdcFinding *finding =
        add(report, &(LdcCause){.rule = &ldc_rule_kernel_out_of_bounds, .call = &creation});
    if (!finding)
        return;
    g_autofree char *bytes = describe_bytes(hit->first, hit->last);
    ldc_finding_say(finding, "a kernel wrote outside %s, to %s; %s", ldc_storage_text(hit->memory),
                    bytes,
                    suspects[0] ? "which launch did is unknown, as others may have run meanwhile"
                                : "the write came through a pointer to other memory");
    for (size_t i = 0; i < 2 && suspects[i]; i++)
        ldc_finding_remark(finding, suspects[i]->call.location, "%s may have written it",
                           ldc_command_text(suspects[i]));
    if (!suspects[0])
        ldc_finding_remark(finding, hit->command->call.location, "it happened while %s ran",
                           ldc_command_text(hit->command));
}
