// The rule on launches that leave a NaN, or an infinity, which they were not given. Both are called
// odd values here.
#include "analyzer/model/text.h"
#include "analyzer/rules/conflicts.h"
#include "analyzer/rules/nans/inputs.h"
#include "analyzer/rules/nans/operators.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// In one sample, a new odd value is looked for behind this many that are constants.
enum { MAX_CONSTANTS = 16 };

// An odd value that a launch is known to have stored, and not merely left in place.
typedef struct {
    LdcRange bytes;
    uint64_t bits;
    uint64_t count;   // in the whole argument; 0 where unknown
    bool is_unplaced; // it lies somewhere in `bytes`, and its bits are not known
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
    LdcFloatScan after = ldc_scan_of(samples[LDC_AFTER], class),
                 before = ldc_scan_of(samples[LDC_BEFORE], class);
    LdcRange *found = &stored->bytes, earlier;
    for (size_t from = start; ldc_scan_find(&after, element, from, found); from = found->end) {
        bool has_changed = before.size >= found->end &&
                           !(ldc_scan_find(&before, element, found->begin, &earlier) &&
                             earlier.begin == found->begin);
        *stored = (Stored){.bytes = *found};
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
    for (size_t width = 1; digests[LDC_AFTER] && width <= sizeof(double); width *= 2) {
        LdcFloatTally after = ldc_tally_of(digests[LDC_AFTER], width, class);
        if (!ldc_tally_is_meant(&after, element))
            continue;
        LdcFloatTally before =
            digests[LDC_BEFORE] ? ldc_tally_of(digests[LDC_BEFORE], width, class) : after;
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
    return ldc_classify_inputs(command, &(LdcFloatScan){.class = FP_INFINITE}) == LDC_INPUTS_FINE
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
        LdcSourceLine origin = ldc_witness_origin(place);
        if (place->line)
            ldc_finding_remark(finding, command->call.location,
                               "it may also come from the store at %s, line %u%s%s",
                               origin.file ? origin.file : command->launch.name, origin.line,
                               *place->text ? ":   " : "", place->text);
        else if (finding->kernel_line)
            ldc_finding_remark(finding, command->call.location,
                               "it may also come from a store whose line is not known");
    }
}

static unsigned traits_of(const GArray *stores)
{
    unsigned traits = 0;
    for (guint i = 0; i < stores->len; i++)
        traits |= g_array_index(stores, LdcStore, i).traits;
    return traits;
}

// Returns false where the value is a constant of the kernel's source, such as a mark for "missing",
// or may be one. A launch gets one note on those that may be, and `is_noted` tells of it.
static bool judge(LdcReport *report, const LdcAccess *write, const LdcType *element, int class,
                  const Stored *stored, bool *is_noted)
{
    const LdcCommand *command = write->command;
    LdcRange found = stored->bytes;
    // A digest does not keep an infinity's sign.
    LdcInputs inputs =
        ldc_classify_inputs(command, &(LdcFloatScan){class, (const uint8_t *)&stored->bits,
                                                     stored->bits ? found.end - found.begin : 0});
    if (inputs == LDC_INPUTS_ODD)
        return true;
    g_autoptr(GArray) stores = ldc_invocation_find_stores(&command->launch.invocation,
                                                          write->parameter, extent_of(stored));
    unsigned traits = traits_of(stores), making = find_making_traits(command, class);
    unsigned constant = class == FP_NAN ? LDC_STORE_CONSTANT_NAN : LDC_STORE_CONSTANT_INFINITY;
    unsigned given = traits & (constant | LDC_STORE_FROM_VARIABLE);
    if (class == FP_NAN && given && traits & making)
        ldc_coverage_leave_open(&report->coverage, write->command, LDC_OPEN_NAN);
    if ((given == constant && !(traits & making)) || (given && *is_noted))
        return false;
    *is_noted |= given != 0;

    bool is_note = class != FP_NAN || inputs == LDC_INPUTS_PARTLY_SEEN || given;
    LdcFinding *finding =
        ldc_report_add(report, &(LdcCause){.rule = &ldc_rule_nan_produced,
                                           .command = command,
                                           .detail = 2 * write->parameter + is_note});
    if (!finding)
        return !given;
    finding->buffer_plus_one = write->memory->storage->number + 1;
    const char *what = class == FP_NAN ? "a NaN" : "an infinity";
    const char *name = command->launch.parameters[write->parameter].name;
    g_autofree char *place = g_strdup_printf("%s[%" PRIu64 "]%s", name, found.begin / element->size,
                                             stored->is_unplaced ? " or beyond" : "");
    if (inputs == LDC_INPUTS_FINE && !given)
        ldc_finding_say(finding, "kernel '%s' leaves %s in %s, and nothing that it read held one",
                        command->launch.name, what, place);
    else
        ldc_finding_say(finding, "%s was first seen in %s after kernel '%s'; %s", what, place,
                        command->launch.name,
                        inputs != LDC_INPUTS_FINE ? "samples cover only a part of what it read"
                        : given & constant        ? "it may be a constant of the kernel's source"
                                                  : "it may come from a variable at program scope");
    if (is_note)
        finding->severity = LDC_NOTE;
    name_stores(finding, command, stores, (traits & making) | given);
    if (stored->count > 1)
        ldc_finding_remark(finding, command->call.location,
                           "after this launch '%s' holds %" PRIu64 " of them", name, stored->count);
    return !given;
}

// A digest places only its first NaN, but counts them all. This judges those from byte `from` on,
// after `constants` were found before it. Returns whether one may have been made.
static bool judge_hidden(LdcReport *report, const LdcAccess *write, const LdcType *element,
                         uint64_t from, uint64_t constants)
{
    LdcCommand *command = write->command;
    LdcDigest *const *digests = command->launch.arguments[write->parameter].digests;
    size_t width = ldc_type_float_widths(element) & sizeof(float) ? sizeof(float) : sizeof(double);
    uint64_t count = digests[LDC_AFTER] ? ldc_tally_of(digests[LDC_AFTER], width, FP_NAN).count : 0;
    uint64_t older =
        digests[LDC_BEFORE] ? ldc_tally_of(digests[LDC_BEFORE], width, FP_NAN).count : count;
    bool is_new = count > older + constants && ldc_digest_statistics(digests[LDC_AFTER], element);
    if (count <= constants || (!is_new && !constants) ||
        ldc_classify_inputs(command, &(LdcFloatScan){.class = FP_NAN}) == LDC_INPUTS_ODD)
        return false;
    Stored stored = {{from, digests[LDC_AFTER]->size}, .count = count, .is_unplaced = true};
    g_autoptr(GArray) stores = ldc_invocation_find_stores(&command->launch.invocation,
                                                          write->parameter, extent_of(&stored));
    unsigned traits = traits_of(stores);
    if (!(traits & find_making_traits(command, FP_NAN)))
        return false;
    if (is_new && !(traits & (LDC_STORE_CONSTANT_NAN | LDC_STORE_FROM_VARIABLE)) &&
        ldc_classify_inputs(command, &(LdcFloatScan){FP_NAN, NULL, width}) != LDC_INPUTS_ODD)
        return judge(report, write, element, FP_NAN, &stored, &(bool){false});
    ldc_coverage_leave_open(&report->coverage, command, LDC_OPEN_NAN);
    return true;
}

// Whether the launch has left an odd value, other than a constant.
static bool check(LdcReport *report, const LdcAccess *write, const LdcType *element, int class)
{
    Stored first, stored;
    bool is_noted = false;
    bool has_first = find_in_digest(write, element, class, &first);
    if (has_first && judge(report, write, element, class, &first, &is_noted))
        return true;
    size_t from = 0, constants = 0;
    for (; constants < MAX_CONSTANTS && find_in_sample(write, element, class, from, &stored);
         from = stored.bytes.end, constants++) {
        if (judge(report, write, element, class, &stored, &is_noted))
            return true;
    }
    if (has_first && first.bytes.end > from) {
        from = first.bytes.end;
        constants++;
    }
    return (class == FP_NAN && judge_hidden(report, write, element, from, constants)) || is_noted;
}

static void on_retired(void *report, LdcCommand *command)
{
    if (command->kind == LDC_COMMAND_LAUNCH && command->launch.operands) {
        ldc_nans_check_operator(report, command);
        return;
    }
    for (size_t i = 0; command->kind == LDC_COMMAND_LAUNCH && i < command->access_count; i++) {
        const LdcAccess *write = &command->accesses[i];
        const LdcLaunchArgument *argument = &command->launch.arguments[write->parameter];
        bool is_seen = argument->samples[LDC_AFTER] || argument->digests[LDC_AFTER];
        const LdcType *element = is_seen && write->is_valid && write->direction == LDC_WRITE
                                     ? ldc_access_float_element(write)
                                     : NULL;
        if (element && !check(report, write, element, FP_NAN))
            check(report, write, element, FP_INFINITE);
    }
}

static const LdcObserver observer = {.retired = on_retired};

const LdcRule ldc_rule_nan_produced = {"nan-produced", LDC_WARNING, &observer};
