// The rule on launches that leave a NaN, or an infinity, which they were not given.
#include "analyzer/model/values.h"
#include "analyzer/rules/conflicts.h"
#include "analyzer/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// What a launch was given, from the best case to the worst.
typedef enum { ALL_FINE, PARTLY_SEEN, HAS_ODD_ONE } Inputs;

typedef struct {
    int class; // FP_NAN or FP_INFINITE
    const uint8_t *bytes;
    size_t size;
} Scan;

static bool has_floats(const LdcType *type)
{
    if (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY)
        return has_floats(type->element);
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++) {
        if (has_floats(type->fields[i].type))
            return true;
    }
    return type->kind == LDC_TYPE_FLOAT;
}

// Finds the first float of the scan's class at or after `from`, in the value at `offset`. A union
// is passed over, as nothing tells which of its fields is meant.
static bool find_in_value(const Scan *scan, const LdcType *type, size_t offset, size_t from,
                          LdcRange *found)
{
    if (offset >= scan->size || offset + type->size <= from)
        return false;
    if (type->kind == LDC_TYPE_FLOAT) {
        *found = (LdcRange){offset, offset + type->size};
        return found->end <= scan->size &&
               fpclassify(ldc_value_float(type, scan->bytes + offset)) == scan->class;
    }
    bool is_list = type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY;
    for (size_t i = 0;
         (is_list || type->kind == LDC_TYPE_STRUCT) && i < MIN(type->count, scan->size); i++) {
        if (is_list
                ? find_in_value(scan, type->element, offset + i * type->element->size, from, found)
                : find_in_value(scan, type->fields[i].type, offset + type->fields[i].offset, from,
                                found))
            return true;
    }
    return false;
}

static bool find(const Scan *scan, const LdcType *element, size_t from, LdcRange *found)
{
    for (size_t offset = 0; element->size && offset < scan->size; offset += element->size) {
        if (find_in_value(scan, element, offset, from, found))
            return true;
    }
    return false;
}

static Scan scan_of(GBytes *sample, int class)
{
    Scan scan = {.class = class};
    scan.bytes = sample ? g_bytes_get_data(sample, &scan.size) : NULL;
    return scan;
}

// NULL where the memory holds no floats.
static const LdcType *element_of(const LdcAccess *access)
{
    const LdcType *type = access->memory->kind == LDC_MEMORY_IMAGE
                              ? ldc_image_channel_type(&access->memory->image)
                              : access->command->launch.parameters[access->parameter].type;
    return type && has_floats(type) ? type : NULL;
}

// Whether integers hold the very bits of the float `odd`, which the kernel may then have only
// moved.
static bool holds_bits(const Scan *scan, const Scan *odd)
{
    for (size_t offset = 0; offset + odd->size <= scan->size; offset += odd->size) {
        if (memcmp(scan->bytes + offset, odd->bytes, odd->size) == 0)
            return true;
    }
    return false;
}

static Inputs judge_read(const LdcAccess *read, const Scan *odd)
{
    const LdcLaunchArgument *argument = &read->command->launch.arguments[read->parameter];
    const LdcType *element = element_of(read);
    const LdcType *type = read->command->launch.parameters[read->parameter].type;
    Scan scan = scan_of(argument->samples[LDC_BEFORE], odd->class);
    LdcExtent reach = ldc_access_to_extent(read, read->region.bounds);
    LdcRange found;
    if (element ? find(&scan, element, (size_t)MAX(reach.begin, 0), &found) &&
                      (int64_t)found.begin < reach.end
                : holds_bits(&scan, odd))
        return HAS_ODD_ONE;
    // An untyped buffer, or one of bytes, may hold floats beyond its sample too.
    bool is_untyped = read->memory->kind != LDC_MEMORY_IMAGE &&
                      (type->kind == LDC_TYPE_OPAQUE || type->size == 1);
    if (!element && !is_untyped)
        return ALL_FINE;
    return reach.begin >= 0 && reach.end <= (int64_t)scan.size ? ALL_FINE : PARTLY_SEEN;
}

static Inputs judge_inputs(const LdcCommand *command, const Scan *odd)
{
    const LdcLaunch *launch = &command->launch;
    Inputs inputs = ALL_FINE;
    for (size_t i = 0; i < launch->argument_count; i++) {
        const LdcArgumentValue *value = &launch->invocation.arguments[i];
        Scan scan = {odd->class, value->bytes, value->size};
        LdcRange found;
        if (value->bytes &&
            (find(&scan, launch->parameters[i].type, 0, &found) || holds_bits(&scan, odd)))
            return HAS_ODD_ONE;
        bool is_unseen = launch->parameters[i].kind == LDC_PARAMETER_GLOBAL
                             ? !launch->arguments[i].memory && !value->is_null
                             : launch->parameters[i].kind == LDC_PARAMETER_VALUE && !value->bytes;
        if (is_unseen || ldc_kernel_code_follows_stored_pointers(launch->invocation.kernel))
            inputs = PARTLY_SEEN;
    }
    for (size_t i = 0; i < command->access_count; i++) {
        if (command->accesses[i].direction == LDC_READ) {
            Inputs read = judge_read(&command->accesses[i], odd);
            inputs = MAX(inputs, read);
        }
    }
    return inputs;
}

// Finds an odd value that this launch is known to have stored, and not merely left in place.
static bool find_stored(const LdcAccess *write, const LdcType *element, int class, LdcRange *found,
                        LdcWitness *witness)
{
    const LdcLaunch *launch = &write->command->launch;
    GBytes *const *samples = launch->arguments[write->parameter].samples;
    Scan after = scan_of(samples[LDC_AFTER], class), before = scan_of(samples[LDC_BEFORE], class);
    for (size_t from = 0; find(&after, element, from, found); from = found->end) {
        LdcExtent bytes = {(int64_t)found->begin, (int64_t)found->end};
        LdcSearch search = ldc_invocation_find_access(&launch->invocation, write->parameter,
                                                      LDC_WRITE, bytes, witness);
        if (search != LDC_SEARCH_FOUND)
            *witness = (LdcWitness){0};
        LdcRange earlier;
        bool has_changed =
            before.size >= found->end &&
            !(find(&before, element, found->begin, &earlier) && earlier.begin == found->begin);
        if (witness->certain || (search != LDC_SEARCH_NONE && has_changed))
            return true;
    }
    return false;
}

static bool check(LdcReport *report, const LdcAccess *write, const LdcType *element, int class)
{
    const LdcCommand *command = write->command;
    LdcRange found;
    LdcWitness witness;
    if (!find_stored(write, element, class, &found, &witness))
        return false;
    Scan after = scan_of(command->launch.arguments[write->parameter].samples[LDC_AFTER], class);
    Inputs inputs =
        judge_inputs(command, &(Scan){class, after.bytes + found.begin, found.end - found.begin});
    if (inputs == HAS_ODD_ONE)
        return true;
    bool is_note = class != FP_NAN || inputs == PARTLY_SEEN;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_nan_produced,
                                           .command = command,
                                           .detail = 2 * write->parameter + is_note});
    if (!finding)
        return true;
    const char *what = class == FP_NAN ? "a NaN" : "an infinity";
    const char *name = command->launch.parameters[write->parameter].name;
    if (inputs == ALL_FINE)
        ldc_finding_say(
            finding, "kernel '%s' leaves %s in %s[%" PRIu64 "], and nothing that it read held one",
            command->launch.name, what, name, found.begin / element->size);
    else
        ldc_finding_say(finding,
                        "%s was first seen in %s[%" PRIu64
                        "] after kernel '%s'; samples cover only a part of what it read",
                        what, name, found.begin / element->size, command->launch.name);
    if (is_note)
        finding->severity = LDC_NOTE;
    ldc_finding_set_witness(finding, &witness);
    return true;
}

static void on_retired(void *report, LdcCommand *command)
{
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < command->access_count; i++) {
        const LdcAccess *write = &command->accesses[i];
        const LdcType *element =
            write->is_valid && write->direction == LDC_WRITE &&
                    command->launch.arguments[write->parameter].samples[LDC_AFTER]
                ? element_of(write)
                : NULL;
        if (element && !check(report, write, element, FP_NAN))
            check(report, write, element, FP_INFINITE);
    }
}

static const LdcObserver observer = {.retired = on_retired};

const LdcRule ldc_rule_nan_produced = {"nan-produced", LDC_WARNING, &observer};
