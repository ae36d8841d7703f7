// An operator has made a NaN, or an infinity, if it leaves one in a tensor that it fills, and none
// of its inputs held one.
#include "analyzer/rules/nans/operators.h"

#include "analyzer/model/text.h"
#include "analyzer/rules/nans/floats.h"
#include "analyzer/rules/nans/inputs.h"

#include <inttypes.h>
#include <math.h>

// What is known of the odd values in one tensor.
typedef struct {
    bool is_whole;         // all of its elements were looked at
    uint64_t count, first; // of those that were
} Sighting;

static Sighting look_at(const LdcLaunch *launch, size_t index, LdcMoment moment, int class)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcType *type = launch->parameters[index].type;
    const LdcStatistics *all = ldc_digest_statistics(argument->digests[moment], type);
    size_t width = ldc_type_packed_float_width(type);
    if (!width)
        return (Sighting){.is_whole = type->kind != LDC_TYPE_OPAQUE};
    if (all)
        return (Sighting){true, class == FP_NAN ? all->nans : all->infinities,
                          (class == FP_NAN ? all->first_nan : all->first_infinity) * width /
                              type->size};
    bool is_scalar = !launch->operands[index].shape;
    LdcFloatScan scan = is_scalar ? (LdcFloatScan){class, argument->binding->bytes, type->size}
                                  : ldc_scan_of(argument->samples[moment], class);
    LdcRange found = {0};
    bool has_one = ldc_scan_find(&scan, type, 0, &found);
    return (Sighting){scan.size >= launch->operands[index].size, has_one, found.begin / type->size};
}

// A NaN may turn into an infinity, and an infinity into a NaN; only the latter counts as made.
static LdcInputs classify_inputs(const LdcLaunch *launch, int class)
{
    LdcInputs inputs = LDC_INPUTS_FINE;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcOperand *operand = &launch->operands[i];
        if (operand->shape && !operand->shares[LDC_READ])
            continue;
        Sighting seen = look_at(launch, i, LDC_BEFORE, class);
        if (seen.count || look_at(launch, i, LDC_BEFORE, FP_NAN).count)
            return LDC_INPUTS_ODD;
        inputs = seen.is_whole ? inputs : LDC_INPUTS_PARTLY_SEEN;
    }
    return inputs;
}

// The first input that holds such a value, or the count of arguments.
static size_t find_odd_input(const LdcLaunch *launch, int class)
{
    size_t index = 0;
    while (index < launch->argument_count && !(launch->operands[index].shares[LDC_READ] &&
                                               look_at(launch, index, LDC_BEFORE, class).count))
        index++;
    return index;
}

// Whether a process has had a NaN before.
static bool *has_had_nan(const LdcCommand *command)
{
    static const LdcStateClass class = {sizeof(bool), NULL};
    return ldc_states_get(&command->call.process->states, &class);
}

// Bad data is no operator's fault, but it is what the user looks for.
static void note_first_nan(LdcReport *report, const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    size_t index = find_odd_input(launch, FP_NAN);
    if (index == launch->argument_count || *has_had_nan(command))
        return;
    *has_had_nan(command) = true;
    LdcFinding *finding = ldc_report_add(
        report, &(LdcCause){.rule = &ldc_rule_nan_produced, .command = command, .detail = 2});
    if (!finding)
        return;
    finding->severity = LDC_NOTE;
    ldc_finding_say(finding,
                    "operator '%s' is given the first NaN that was seen, in element %" PRIu64
                    " of '%s'; it may have come with the data",
                    launch->operator_name, look_at(launch, index, LDC_BEFORE, FP_NAN).first,
                    launch->parameters[index].name);
}

// A tensor that is changed in part had the odd value neither before, or else it is an odd input.
static bool check(LdcReport *report, const LdcCommand *command, size_t index, int class)
{
    const LdcLaunch *launch = &command->launch;
    const LdcOperand *operand = &launch->operands[index];
    Sighting seen = look_at(launch, index, LDC_AFTER, class);
    if (!seen.count || (!operand->is_filled && !operand->shares[LDC_READ]))
        return false;
    LdcInputs inputs = classify_inputs(launch, class);
    *has_had_nan(command) |= class == FP_NAN;
    bool is_note = class != FP_NAN || inputs != LDC_INPUTS_FINE;
    LdcFinding *finding = inputs == LDC_INPUTS_ODD
                              ? NULL
                              : ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_nan_produced,
                                                                   .command = command,
                                                                   .detail = is_note});
    if (!finding)
        return true;
    const char *what = class == FP_NAN ? "a NaN" : "an infinity";
    finding->buffer_plus_one = launch->arguments[index].memory->storage->number + 1;
    finding->severity = is_note ? LDC_NOTE : finding->severity;
    ldc_finding_say(finding, "operator '%s' leaves %s in element %" PRIu64 " of '%s'%s",
                    launch->operator_name, what, seen.first, launch->parameters[index].name,
                    inputs == LDC_INPUTS_FINE ? ", and none of its inputs held one"
                                              : "; only a part of its inputs was seen");
    if (seen.count > 1)
        ldc_finding_remark(finding, command->call.location, "the tensor holds %" PRIu64 " of them",
                           seen.count);
    size_t infinite = class == FP_NAN ? find_odd_input(launch, FP_INFINITE) : SIZE_MAX;
    if (infinite < launch->argument_count)
        ldc_finding_remark(finding, command->call.location,
                           "its input '%s' held an infinity; --notes tells where those were made",
                           launch->parameters[infinite].name);
    if (launch->is_backward)
        ldc_finding_remark(finding, command->call.location,
                           "that is in the backward pass of this line");
    return true;
}

void ldc_nans_check_operator(LdcReport *report, const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    static const int classes[] = {FP_NAN, FP_INFINITE};
    if (launch->is_described)
        note_first_nan(report, command);
    for (size_t class = 0; launch->is_described && class < G_N_ELEMENTS(classes); class ++) {
        for (size_t i = 0; i < launch->argument_count; i++) {
            if (launch->arguments[i].may_write && check(report, command, i, classes[class]))
                return;
        }
    }
}
