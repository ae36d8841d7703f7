// Looks through a launch's scalars, and the samples and digests of what it reads.
#include "analyzer/rules/nans/inputs.h"

#include "analyzer/rules/conflicts.h"
#include "analyzer/values/values.h"

#include <math.h>
#include <string.h>

// Whether integers hold the very bits of the float `odd`, which the kernel may then have only
// moved.
static bool holds_bits(const LdcFloatScan *scan, const LdcFloatScan *odd)
{
    for (size_t offset = 0; odd->size && offset + odd->size <= scan->size; offset += odd->size) {
        const LdcType type = {.kind = LDC_TYPE_FLOAT, .size = odd->size};
        if (odd->bytes ? memcmp(scan->bytes + offset, odd->bytes, odd->size) == 0
                       : fpclassify(ldc_value_float(&type, scan->bytes + offset)) == odd->class)
            return true;
    }
    return false;
}

// `element` is NULL for an untyped buffer, which may hold floats of any width.
static LdcInputs judge_digest(const LdcDigest *digest, const LdcType *element, LdcExtent reach,
                              int class)
{
    size_t widths = element ? ldc_type_float_widths(element) : sizeof(float) | sizeof(double);
    LdcInputs inputs =
        widths & ~ldc_digest_widths(digest) ? LDC_INPUTS_PARTLY_SEEN : LDC_INPUTS_FINE;
    for (size_t width = 1; width <= sizeof(double); width *= 2) {
        LdcFloatTally tally =
            widths & width ? ldc_tally_of(digest, width, class) : (LdcFloatTally){0};
        if (!tally.count || (int64_t)tally.first.begin >= reach.end)
            continue;
        if (element && ldc_tally_is_meant(&tally, element) &&
            (int64_t)tally.first.end > reach.begin)
            return LDC_INPUTS_ODD;
        inputs = LDC_INPUTS_PARTLY_SEEN;
    }
    return inputs;
}

static const LdcType half_type = {.kind = LDC_TYPE_FLOAT, .size = 2},
                     float_type = {.kind = LDC_TYPE_FLOAT, .size = sizeof(float)},
                     double_type = {.kind = LDC_TYPE_FLOAT, .size = sizeof(double)};

// Kernels keep half and bfloat16 as ushort, and a NaN of either has the bits of a half's.
static bool may_be_halves(const LdcType *type)
{
    return type->kind == LDC_TYPE_VECTOR ? may_be_halves(type->element)
                                         : type->kind == LDC_TYPE_UNSIGNED && type->size == 2;
}

static bool is_within(const LdcFloatScan *scan, const LdcType *element, LdcExtent reach)
{
    LdcRange found;
    return ldc_scan_find(scan, element, (size_t)MAX(reach.begin, 0), &found) &&
           (int64_t)found.begin < reach.end;
}

static LdcInputs judge_read(const LdcAccess *read, const LdcFloatScan *odd)
{
    const LdcLaunchArgument *argument = &read->command->launch.arguments[read->parameter];
    const LdcType *element = ldc_access_float_element(read);
    const LdcType *type = read->command->launch.parameters[read->parameter].type;
    LdcFloatScan scan = ldc_scan_of(argument->samples[LDC_BEFORE], odd->class);
    LdcExtent reach = ldc_access_to_extent(read, read->region.bounds);
    if (element ? is_within(&scan, element, reach) : holds_bits(&scan, odd))
        return LDC_INPUTS_ODD;
    // An untyped buffer, or one of bytes, may hold floats of any width, beyond its sample too.
    bool is_buffer = read->memory->kind != LDC_MEMORY_IMAGE;
    bool is_untyped = is_buffer && (type->kind == LDC_TYPE_OPAQUE || type->size == 1);
    if (is_untyped &&
        (is_within(&scan, &float_type, reach) || is_within(&scan, &double_type, reach)))
        return LDC_INPUTS_ODD;
    const LdcDigest *digest = argument->digests[LDC_BEFORE];
    if (!element && digest && odd->size >= sizeof(float)) {
        LdcFloatTally tally = ldc_tally_of(digest, odd->size, odd->class);
        if (tally.count && (!odd->bytes || memcmp(&tally.bits, odd->bytes, odd->size) == 0))
            return LDC_INPUTS_ODD;
    }
    if (is_buffer && may_be_halves(type)) {
        element = &half_type;
        if (is_within(&scan, element, reach))
            return LDC_INPUTS_ODD;
    }
    if ((!element && !is_untyped) || (reach.begin >= 0 && reach.end <= (int64_t)scan.size))
        return LDC_INPUTS_FINE;
    return digest && reach.begin >= 0 ? judge_digest(digest, element, reach, odd->class)
                                      : LDC_INPUTS_PARTLY_SEEN;
}

LdcInputs ldc_classify_inputs(const LdcCommand *command, const LdcFloatScan *odd)
{
    const LdcLaunch *launch = &command->launch;
    LdcInputs inputs = LDC_INPUTS_FINE;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcArgumentValue *value = &launch->invocation.arguments[i];
        LdcFloatScan scan = {odd->class, value->bytes, value->size};
        LdcRange found;
        if (value->bytes &&
            (ldc_scan_find(&scan, launch->parameters[i].type, 0, &found) || holds_bits(&scan, odd)))
            return LDC_INPUTS_ODD;
        bool is_unseen = launch->parameters[i].kind == LDC_PARAMETER_GLOBAL
                             ? !launch->arguments[i].memory && !value->is_null
                             : launch->parameters[i].kind == LDC_PARAMETER_VALUE && !value->bytes;
        if (is_unseen || ldc_kernel_code_follows_stored_pointers(launch->invocation.kernel))
            inputs = LDC_INPUTS_PARTLY_SEEN;
    }
    for (size_t i = 0; i < command->access_count; i++) {
        if (command->accesses[i].direction == LDC_READ) {
            LdcInputs read = judge_read(&command->accesses[i], odd);
            inputs = MAX(inputs, read);
        }
    }
    return inputs;
}
