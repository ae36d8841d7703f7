// The rule on launches that leave a NaN, or an infinity, which they were not given.
#include "analyzer/model/text.h"
#include "analyzer/model/values.h"
#include "analyzer/rules/conflicts.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// In one sample, a new odd value is looked for behind this many that are constants.
enum { MAX_CONSTANTS = 16 };

// What a launch was given, from the best case to the worst.
typedef enum { ALL_FINE, PARTLY_SEEN, HAS_ODD_ONE } Inputs;

typedef struct {
    int class; // FP_NAN or FP_INFINITE
    const uint8_t *bytes;
    size_t size;
} Scan;

// The sizes of the floats in a type, as a set: each is a power of two.
static size_t float_widths(const LdcType *type)
{
    if (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY)
        return float_widths(type->element);
    size_t widths = type->kind == LDC_TYPE_FLOAT ? type->size : 0;
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++)
        widths |= float_widths(type->fields[i].type);
    return widths;
}

static bool is_float_at(const LdcType *type, size_t offset, size_t width)
{
    if (type->kind == LDC_TYPE_VECTOR || type->kind == LDC_TYPE_ARRAY)
        return offset < type->count * type->element->size &&
               is_float_at(type->element, offset % type->element->size, width);
    for (size_t i = 0; type->kind == LDC_TYPE_STRUCT && i < type->count; i++) {
        const LdcField *field = &type->fields[i];
        if (offset >= field->offset && is_float_at(field->type, offset - field->offset, width))
            return true;
    }
    return type->kind == LDC_TYPE_FLOAT && offset == 0 && type->size == width;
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

// Where a digest puts the first odd float of one width.
typedef struct {
    uint64_t count;
    LdcRange first;
    uint64_t bits;
} Tally;

static Tally tally_of(const LdcDigest *digest, size_t width, int class)
{
    const LdcStatistics *statistics = width == sizeof(float) ? &digest->floats : &digest->doubles;
    uint64_t first = class == FP_NAN ? statistics->first_nan : statistics->first_infinity;
    return (Tally){class == FP_NAN ? statistics->nans : statistics->infinities,
                   {first * width, (first + 1) * width},
                   class == FP_NAN ? statistics->nan_bits : 0};
}

// Whether the tally's first one is a float of the element's, and not padding or other bytes.
static bool is_meant(const Tally *tally, const LdcType *element)
{
    return tally->count && element->size &&
           is_float_at(element, tally->first.begin % element->size,
                       tally->first.end - tally->first.begin);
}

// NULL where the memory holds no floats.
static const LdcType *element_of(const LdcAccess *access)
{
    const LdcType *type = access->memory->kind == LDC_MEMORY_IMAGE
                              ? ldc_image_channel_type(&access->memory->image)
                              : access->command->launch.parameters[access->parameter].type;
    return type && float_widths(type) ? type : NULL;
}

// Whether integers hold the very bits of the float `odd`, which the kernel may then have only
// moved.
static bool holds_bits(const Scan *scan, const Scan *odd)
{
    for (size_t offset = 0; odd->size && offset + odd->size <= scan->size; offset += odd->size) {
        if (memcmp(scan->bytes + offset, odd->bytes, odd->size) == 0)
            return true;
    }
    return false;
}

// `element` is NULL for an untyped buffer, which may hold floats of any width.
static Inputs judge_digest(const LdcDigest *digest, const LdcType *element, LdcExtent reach,
                           int class)
{
    size_t widths = element ? float_widths(element) : sizeof(float) | sizeof(double);
    Inputs inputs = widths & ~(sizeof(float) | sizeof(double)) ? PARTLY_SEEN : ALL_FINE;
    for (size_t width = sizeof(float); width <= sizeof(double); width *= 2) {
        Tally tally = widths & width ? tally_of(digest, width, class) : (Tally){0};
        if (!tally.count || (int64_t)tally.first.begin >= reach.end)
            continue;
        if (element && is_meant(&tally, element) && (int64_t)tally.first.end > reach.begin)
            return HAS_ODD_ONE;
        inputs = PARTLY_SEEN;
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

static bool is_within(const Scan *scan, const LdcType *element, LdcExtent reach)
{
    LdcRange found;
    return find(scan, element, (size_t)MAX(reach.begin, 0), &found) &&
           (int64_t)found.begin < reach.end;
}

static Inputs judge_read(const LdcAccess *read, const Scan *odd)
{
    const LdcLaunchArgument *argument = &read->command->launch.arguments[read->parameter];
    const LdcType *element = element_of(read);
    const LdcType *type = read->command->launch.parameters[read->parameter].type;
    Scan scan = scan_of(argument->samples[LDC_BEFORE], odd->class);
    LdcExtent reach = ldc_access_to_extent(read, read->region.bounds);
    if (element ? is_within(&scan, element, reach) : holds_bits(&scan, odd))
        return HAS_ODD_ONE;
    // An untyped buffer, or one of bytes, may hold floats of any width, beyond its sample too.
    bool is_buffer = read->memory->kind != LDC_MEMORY_IMAGE;
    bool is_untyped = is_buffer && (type->kind == LDC_TYPE_OPAQUE || type->size == 1);
    if (is_untyped &&
        (is_within(&scan, &float_type, reach) || is_within(&scan, &double_type, reach)))
        return HAS_ODD_ONE;
    const LdcDigest *digest = argument->digests[LDC_BEFORE];
    if (!element && digest && odd->size >= sizeof(float)) {
        Tally tally = tally_of(digest, odd->size, odd->class);
        if (tally.count && memcmp(&tally.bits, odd->bytes, odd->size) == 0)
            return HAS_ODD_ONE;
    }
    if (is_buffer && may_be_halves(type)) {
        element = &half_type;
        if (is_within(&scan, element, reach))
            return HAS_ODD_ONE;
    }
    if ((!element && !is_untyped) || (reach.begin >= 0 && reach.end <= (int64_t)scan.size))
        return ALL_FINE;
    return digest && reach.begin >= 0 ? judge_digest(digest, element, reach, odd->class)
                                      : PARTLY_SEEN;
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

// An odd value that a launch is known to have stored, and not merely left in place.
typedef struct {
    LdcRange bytes;
    uint64_t bits;
    uint64_t count; // in the whole argument; 0 where unknown
} Stored;

static LdcExtent extent_of(const Stored *stored)
{
    return (LdcExtent){(int64_t)stored->bytes.begin, (int64_t)stored->bytes.end};
}

static bool is_stored(const LdcAccess *write, bool has_changed, const Stored *stored)
{
    LdcWitness witness;
    LdcSearch search =
        ldc_invocation_find_access(&write->command->launch.invocation, write->parameter, LDC_WRITE,
                                   extent_of(stored), &witness);
    return (search == LDC_SEARCH_FOUND && witness.certain) ||
           (search != LDC_SEARCH_NONE && has_changed);
}

static bool find_in_sample(const LdcAccess *write, const LdcType *element, int class, size_t start,
                           Stored *stored)
{
    GBytes *const *samples = write->command->launch.arguments[write->parameter].samples;
    Scan after = scan_of(samples[LDC_AFTER], class), before = scan_of(samples[LDC_BEFORE], class);
    LdcRange *found = &stored->bytes, earlier;
    for (size_t from = start; find(&after, element, from, found); from = found->end) {
        bool has_changed =
            before.size >= found->end &&
            !(find(&before, element, found->begin, &earlier) && earlier.begin == found->begin);
        stored->bits = stored->count = 0;
        memcpy(&stored->bits, after.bytes + found->begin, found->end - found->begin);
        if (is_stored(write, has_changed, stored))
            return true;
    }
    return false;
}

static bool find_in_digest(const LdcAccess *write, const LdcType *element, int class,
                           Stored *stored)
{
    LdcDigest *const *digests = write->command->launch.arguments[write->parameter].digests;
    for (size_t width = sizeof(float); digests[LDC_AFTER] && width <= sizeof(double); width *= 2) {
        Tally after = tally_of(digests[LDC_AFTER], width, class);
        if (!is_meant(&after, element))
            continue;
        Tally before = digests[LDC_BEFORE] ? tally_of(digests[LDC_BEFORE], width, class) : after;
        *stored = (Stored){.bytes = after.first, .bits = after.bits};
        if (ldc_digest_statistics(digests[LDC_AFTER], element))
            stored->count = after.count;
        if (is_stored(write, !before.count || before.first.begin > after.first.begin, stored))
            return true;
    }
    return false;
}

// The traits of a store that can have made the odd value.
static unsigned find_making_traits(const LdcCommand *command, int class)
{
    if (class != FP_NAN)
        return LDC_STORE_MAKES_INFINITY;
    return judge_inputs(command, &(Scan){.class = FP_INFINITE}) == ALL_FINE
               ? LDC_STORE_MAKES_NAN
               : LDC_STORE_MAKES_NAN | LDC_STORE_MAKES_NAN_OF_INFINITY;
}

static bool is_listed(const GPtrArray *places, const LdcWitness *place)
{
    for (guint i = 0; i < places->len; i++) {
        const LdcWitness *other = places->pdata[i];
        if (other->line == place->line && other->file == place->file && other->text == place->text)
            return true;
    }
    return false;
}

// Names each store that has one of the `wanted` traits, or each one if that is 0. The finding
// stands at one that needs no overflow for a NaN, if there is one.
static void name_stores(LdcFinding *finding, const LdcCommand *command, const GArray *stores,
                        unsigned wanted)
{
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (int round = 0; round < 2; round++) {
        for (guint i = 0; i < stores->len; i++) {
            LdcStore *store = &g_array_index(stores, LdcStore, i);
            if ((round || store->traits & LDC_STORE_LEAVES_DOMAIN) &&
                (!wanted || store->traits & wanted) && !is_listed(places, &store->place))
                g_ptr_array_add(places, &store->place);
        }
    }
    if (places->len)
        ldc_finding_set_witness(finding, places->pdata[0]);
    for (guint i = 1; i < places->len; i++) {
        const LdcWitness *place = places->pdata[i];
        if (place->line)
            ldc_finding_remark(finding, command->call.location,
                               "it may also come from the store at %s, line %u%s%s",
                               place->file ? place->file : command->launch.name, place->line,
                               *place->text ? ":   " : "", place->text);
        else if (finding->kernel_line)
            ldc_finding_remark(finding, command->call.location,
                               "it may also come from a store whose line is not known");
    }
}

// Returns false where the value is a constant of the kernel's source, such as a mark for "missing".
static bool judge(LdcReport *report, const LdcAccess *write, const LdcType *element, int class,
                  const Stored *stored)
{
    const LdcCommand *command = write->command;
    LdcRange found = stored->bytes;
    // A digest does not keep an infinity's sign.
    Inputs inputs = judge_inputs(command, &(Scan){class, (const uint8_t *)&stored->bits,
                                                  stored->bits ? found.end - found.begin : 0});
    if (inputs == HAS_ODD_ONE)
        return true;
    g_autoptr(GArray) stores = ldc_invocation_find_stores(&command->launch.invocation,
                                                          write->parameter, extent_of(stored));
    unsigned traits = 0, making = find_making_traits(command, class);
    for (guint i = 0; i < stores->len; i++)
        traits |= g_array_index(stores, LdcStore, i).traits;
    unsigned constant = class == FP_NAN ? LDC_STORE_CONSTANT_NAN : LDC_STORE_CONSTANT_INFINITY;
    unsigned given = traits & (constant | LDC_STORE_FROM_VARIABLE);
    if (given == constant && !(traits & making))
        return false;

    bool is_note = class != FP_NAN || inputs == PARTLY_SEEN || given;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_nan_produced,
                                           .command = command,
                                           .detail = 2 * write->parameter + is_note});
    if (!finding)
        return true;
    const char *what = class == FP_NAN ? "a NaN" : "an infinity";
    const char *name = command->launch.parameters[write->parameter].name;
    if (inputs == ALL_FINE && !given)
        ldc_finding_say(
            finding, "kernel '%s' leaves %s in %s[%" PRIu64 "], and nothing that it read held one",
            command->launch.name, what, name, found.begin / element->size);
    else
        ldc_finding_say(finding, "%s was first seen in %s[%" PRIu64 "] after kernel '%s'; %s", what,
                        name, found.begin / element->size, command->launch.name,
                        inputs != ALL_FINE ? "samples cover only a part of what it read"
                        : given & constant ? "it may be a constant of the kernel's source"
                                           : "it may come from a variable at program scope");
    if (is_note)
        finding->severity = LDC_NOTE;
    name_stores(finding, command, stores, (traits & making) | given);
    if (stored->count > 1)
        ldc_finding_remark(finding, command->call.location,
                           "after this launch '%s' holds %" PRIu64 " of them", name, stored->count);
    return true;
}

// Whether the launch has left an odd value, other than a constant.
static bool check(LdcReport *report, const LdcAccess *write, const LdcType *element, int class)
{
    Stored stored;
    if (find_in_digest(write, element, class, &stored) &&
        judge(report, write, element, class, &stored))
        return true;
    for (size_t from = 0, tries = 0;
         tries < MAX_CONSTANTS && find_in_sample(write, element, class, from, &stored);
         from = stored.bytes.end, tries++) {
        if (judge(report, write, element, class, &stored))
            return true;
    }
    return false;
}

static void on_retired(void *report, LdcCommand *command)
{
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < command->access_count; i++) {
        const LdcAccess *write = &command->accesses[i];
        const LdcLaunchArgument *argument = &command->launch.arguments[write->parameter];
        bool is_seen = argument->samples[LDC_AFTER] || argument->digests[LDC_AFTER];
        const LdcType *element =
            is_seen && write->is_valid && write->direction == LDC_WRITE ? element_of(write) : NULL;
        if (element && !check(report, write, element, FP_NAN))
            check(report, write, element, FP_INFINITE);
    }
}

static const LdcObserver observer = {.retired = on_retired};

const LdcRule ldc_rule_nan_produced = {"nan-produced", LDC_WARNING, &observer};
