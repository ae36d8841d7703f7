// The note on integers that the host gives to a kernel which computes with their bits as floats.
#include "analyzer/model/text.h"
#include "analyzer/rules/report.h"
#include "analyzer/values/values.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_NUMBERS = 8, MAX_SHOWN = 3, MOST_NEGATIVE = -65536 };

typedef struct {
    int64_t values[MAX_NUMBERS];
    size_t count, width;
    size_t positive, negative;
} Integers;

// As a float, a small positive integer is subnormal, and a small negative one is a NaN. Returns
// false if any of the first numbers is something else, but for zero.
static bool read_integers(Integers *integers, const uint8_t *bytes, size_t size, size_t width)
{
    if (width != sizeof(float) && width != sizeof(double))
        return false;
    const int64_t least_normal = INT64_C(1) << (width == sizeof(float) ? 23 : 52);
    const LdcType type = {.kind = LDC_TYPE_SIGNED, .size = width};
    *integers = (Integers){.count = MIN(size / width, MAX_NUMBERS), .width = width};
    for (size_t i = 0; i < integers->count; i++) {
        int64_t value = integers->values[i] = ldc_value_signed(&type, bytes + i * width);
        if (value >= least_normal || value < MOST_NEGATIVE)
            return false;
        integers->positive += value > 0;
        integers->negative += value < 0;
    }
    return true;
}

// True floats are subnormal at the foot of a curve such as exp(-x * x). They rise by uneven steps,
// which a count does not.
static bool may_be_curve(const Integers *integers)
{
    const int64_t *values = integers->values;
    bool is_even = true;
    for (size_t i = 1; i < integers->count; i++) {
        if (values[i] < values[i - 1])
            return false;
        is_even &= values[i] - values[i - 1] == values[1] - values[0];
    }
    return !is_even && !integers->negative;
}

// NaNs alone are a common filling of memory that is not to be read.
static bool holds_integers(Integers *integers, GBytes *sample, size_t width)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(sample, &size);
    return read_integers(integers, bytes, size, width) && integers->positive &&
           !may_be_curve(integers);
}

// The first bytes that the host gave a storage, if they look like integers and are still there.
typedef struct {
    GBytes *sample;
    uint64_t begin, unseen_writes;
    const LdcLocation *location;
} Given;

static void clear_given(void *given)
{
    g_clear_pointer(&((Given *)given)->sample, g_bytes_unref);
}

static const LdcStateClass given_class = {sizeof(Given), clear_given};

static void remember(const LdcMemory *memory, uint64_t begin, GBytes *sample,
                     const LdcLocation *location)
{
    Integers integers;
    if (!sample || !memory->storage->views || memory->flags & LDC_MEMORY_USE_HOST ||
        !(holds_integers(&integers, sample, sizeof(float)) ||
          holds_integers(&integers, sample, sizeof(double))))
        return;
    Given *given = ldc_states_get(&memory->storage->states, &given_class);
    clear_given(given);
    *given = (Given){g_bytes_ref(sample), begin, memory->storage->unseen_writes, location};
}

static void on_memory_made(void *report, LdcProcess *process, LdcMemory *memory, GBytes *contents)
{
    (void)report, (void)process;
    remember(memory, memory->range.begin, contents, memory->object.created);
}

static LdcFinding *note(LdcReport *report, const LdcCommand *command, size_t index,
                        const Integers *integers)
{
    const LdcLaunch *launch = &command->launch;
    LdcWitness place;
    if (!ldc_kernel_code_find_float_use(launch->invocation.kernel, index, &place))
        return NULL;
    LdcFinding *finding = ldc_report_add(
        report,
        &(LdcCause){.rule = &ldc_rule_integer_as_float, .command = command, .detail = index});
    if (!finding)
        return NULL;
    g_autoptr(GString) meant = g_string_new(NULL);
    g_autoptr(GString) read = g_string_new(NULL);
    for (size_t i = 0; i < MIN(integers->count, MAX_SHOWN); i++) {
        double value = ldc_float_decode((uint64_t)integers->values[i], integers->width);
        g_string_append_printf(meant, "%s%" PRId64, i ? ", " : "", integers->values[i]);
        g_string_append_printf(read, "%s%.2g", i ? ", " : "", fabs(value));
    }
    ldc_finding_say(finding,
                    "argument %s of kernel '%s' %s the bits of the integer%s %s; the kernel takes "
                    "them as %s, and computes with %s",
                    ldc_parameter_text(launch->parameters, index), launch->name,
                    launch->arguments[index].memory ? "begins with" : "has",
                    ldc_plural(integers->count), meant->str,
                    integers->width == sizeof(float) ? "float" : "double", read->str);
    ldc_finding_set_witness(finding, &place);
    ldc_finding_fix(finding, "convert the values to the parameter's type on the host");
    return finding;
}

static void check_value(LdcReport *report, const LdcCommand *command, size_t index)
{
    const LdcParameter *parameter = &command->launch.parameters[index];
    const LdcBinding *binding = command->launch.arguments[index].binding;
    Integers integers;
    if (parameter->kind != LDC_PARAMETER_VALUE || parameter->type->kind != LDC_TYPE_FLOAT ||
        !binding || binding->kind != LDC_ARGUMENT_BYTES || binding->size != parameter->type->size ||
        !read_integers(&integers, binding->bytes, binding->size, binding->size) ||
        !integers.values[0])
        return;
    LdcFinding *finding = note(report, command, index, &integers);
    if (finding && binding->location && binding->location != command->call.location)
        ldc_finding_remark(finding, binding->location, "it was set here");
}

static void check_memory(LdcReport *report, const LdcAccess *read, const Given *given)
{
    const LdcCommand *command = read->command;
    const LdcParameter *parameter = &command->launch.parameters[read->parameter];
    Integers integers;
    if (parameter->kind != LDC_PARAMETER_GLOBAL || !read->is_valid ||
        ldc_access_base(read) != given->begin ||
        read->region.bounds.begin >= given->begin + g_bytes_get_size(given->sample) ||
        read->memory->storage->unseen_writes != given->unseen_writes ||
        !ldc_process_written(command->call.process, read->memory) ||
        !holds_integers(&integers, given->sample, ldc_type_packed_float_width(parameter->type)))
        return;
    LdcFinding *finding = note(report, command, read->parameter, &integers);
    if (finding)
        ldc_finding_remark(finding, given->location, "%s was given them here",
                           ldc_storage_text(read->memory));
}

// NULL where the access is to no memory that has integers.
static Given *given_of(const LdcAccess *access, LdcDirection direction)
{
    Given *given = access->memory && access->direction == direction
                       ? ldc_states_find(&access->memory->storage->states, &given_class)
                       : NULL;
    return given && given->sample ? given : NULL;
}

static void check_launch(LdcReport *report, const LdcCommand *command)
{
    for (size_t i = 0; i < command->launch.argument_count; i++)
        check_value(report, command, i);
    for (size_t i = 0; i < command->access_count; i++) {
        const Given *given = given_of(&command->accesses[i], LDC_READ);
        if (given)
            check_memory(report, &command->accesses[i], given);
    }
}

static void on_ready(void *report, LdcCommand *command)
{
    if (command->kind == LDC_COMMAND_LAUNCH && !command->launch.unanalyzed)
        check_launch(report, command);
    for (size_t i = 0; i < command->access_count; i++) {
        Given *given = given_of(&command->accesses[i], LDC_WRITE);
        if (given)
            clear_given(given);
    }
    const LdcAccess *target = command->kind == LDC_COMMAND_WRITE ? &command->accesses[1] : NULL;
    if (target && target->memory && target->is_valid && !command->was_gated)
        remember(target->memory, target->region.bounds.begin, command->sample,
                 command->call.location);
}

static const LdcObserver observer = {.memory_made = on_memory_made, .ready = on_ready};

const LdcRule ldc_rule_integer_as_float = {"integer-as-float", LDC_NOTE, &observer};
