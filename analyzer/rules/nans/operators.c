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

// A tensor that is changed in part had the odd value neither before, or else it is an odd input.
static bool check(LdcReport *report, const LdcCommand *command, size_t index, int class)
{
    const LdcLaunch *launch = &command->launch;
    const LdcOperand *operand = &launch->operands[index];
    Sighting seen = look_at(launch, index, LDC_AFTER, class);
    if (!seen.count || (!operand->is_filled && !operand->shares[LDC_READ]))
        return false;
    LdcInputs inputs = classify_inputs(launch, class);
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
    if (launch->is_backward)
        ldc_finding_remark(finding, command->call.location,
                           "that is in the backward pass of this line");
    return true;
}

void ldc_nans_check_operator(LdcReport *report, const LdcCommand *command)
{
    const LdcLaunch *launch = &command->launch;
    static const int classes[] = {FP_NAN, FP_INFINITE};
    for (size_t class = 0; launch->is_described && class < G_N_ELEMENTS(classes); class ++) {
        for (size_t i = 0; i < launch->argument_count; i++) {
            if (launch->arguments[i].may_write && check(report, command, i, classes[class]))
                return;
        }
    }
}
