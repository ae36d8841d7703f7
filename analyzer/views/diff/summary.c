// Copies a retired launch, or one of its arguments, out of the model.
#include "analyzer/views/diff/summary.h"

#include "analyzer/model/api.h"
#include "analyzer/model/elements.h"

#include <string.h>

// Of a larger element, only this many bytes are told apart by type.
enum { MAX_MARKS = 1 << 20 };

static const LdcType *element_of(const LdcLaunch *launch, size_t index)
{
    const LdcType *type = ldc_argument_element(launch, index);
    return ldc_type_is_known(type) ? type : NULL;
}

static bool is_null(const LdcBinding *binding)
{
    for (size_t i = 0; binding->kind != LDC_ARGUMENT_NULL && i < binding->size; i++) {
        if (binding->bytes[i])
            return false;
    }
    return true;
}

// A program can pass a handle or an address as a number, which then changes from run to run.
static bool names_object(const LdcProcess *process, const LdcBinding *binding)
{
    uint64_t address = 0;
    if (binding->size == sizeof address)
        memcpy(&address, binding->bytes, sizeof address);
    return binding->object || (address && ldc_process_find_shared(process, address));
}

static LdcHolding holding_of(const LdcProcess *process, const LdcLaunchArgument *argument,
                             const LdcParameter *parameter)
{
    const LdcBinding *binding = argument->binding;
    if (!binding || binding->kind == LDC_ARGUMENT_UNKNOWN)
        return LDC_HOLDS_NOTHING;
    if (argument->memory)
        return LDC_HOLDS_MEMORY;
    bool is_plain = binding->kind == LDC_ARGUMENT_BYTES && !names_object(process, binding);
    if (!parameter)
        return is_plain ? LDC_HOLDS_VALUE : LDC_HOLDS_NOTHING;
    if (parameter->kind == LDC_PARAMETER_VALUE && is_plain)
        return LDC_HOLDS_VALUE;
    if (parameter->kind == LDC_PARAMETER_GLOBAL && is_null(binding))
        return LDC_HOLDS_NULL;
    return parameter->kind == LDC_PARAMETER_LOCAL ? LDC_HOLDS_LOCAL : LDC_HOLDS_NOTHING;
}

// A target region can take a pointer of the host's by value, as within a lambda.
static bool may_be_host_address(const LdcBinding *binding)
{
    uint64_t word = 0;
    if (binding->size == sizeof word)
        memcpy(&word, binding->bytes, sizeof word);
    return word >= UINT64_C(1) << 22 && word < UINT64_C(1) << 48;
}

// With NULL `bytes` it only makes room.
static LdcBlockSpan append(GByteArray *block, const void *bytes, size_t size)
{
    LdcBlockSpan span = {block->len, (uint32_t)size};
    if (bytes)
        g_byte_array_append(block, bytes, span.size);
    else
        g_byte_array_set_size(block, block->len + span.size);
    return span;
}

static LdcExcerpt append_excerpt(GByteArray *block, const void *bytes, size_t size)
{
    return (LdcExcerpt){{0, size}, NULL, append(block, bytes, size).offset};
}

static void take_digest(LdcArgumentSummary *summary, size_t moment, const LdcDigest *digest,
                        const LdcType *element)
{
    summary->has_digest[moment] = true;
    summary->digests[moment].size = digest->size;
    summary->digests[moment].hash = digest->hash;
    const LdcStatistics *statistics = ldc_digest_statistics(digest, element);
    if (!statistics)
        return;
    summary->has_statistics[moment] = true;
    summary->digests[moment].statistics = *statistics;
    summary->float_size = (uint8_t)ldc_type_packed_float_width(element);
}

// A whole capture also gives a digest, for a run that has only that.
static void take_probes(LdcArgumentSummary *summary, GByteArray *block, const LdcLaunch *launch,
                        size_t index, const LdcExcerpt *captures)
{
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcType *element = element_of(launch, index);
    for (size_t moment = LDC_BEFORE; moment <= LDC_AFTER; moment++) {
        GBytes *sample = argument->samples[moment];
        size_t sampled = sample ? g_bytes_get_size(sample) : 0;
        LdcExcerpt capture = captures ? captures[moment] : (LdcExcerpt){0};
        if (argument->digests[moment]) {
            take_digest(summary, moment, argument->digests[moment], element);
        } else if (capture.spill && !launch->capture->is_disturbed &&
                   ldc_contents_is_whole(&launch->capture->arguments[index].contents[moment])) {
            LdcDigest digest = ldc_excerpt_digest(&capture);
            take_digest(summary, moment, &digest, element);
        }
        if (capture.range.end > sampled) {
            summary->excerpts[moment] = capture;
            summary->is_disturbed = launch->capture->is_disturbed;
            continue;
        }
        ldc_excerpt_release(&capture);
        if (sample)
            summary->excerpts[moment] =
                append_excerpt(block, g_bytes_get_data(sample, NULL), sampled);
    }
}

// `needed` is where the bytes end that may be compared.
static void take_type(LdcArgumentSummary *summary, GByteArray *block, const LdcType *element,
                      uint64_t needed)
{
    if (!element || !ldc_type_is_known(element))
        return;
    summary->is_typed = true;
    summary->element_size = element->size;
    summary->makeup = ldc_type_makeup(element);
    summary->marks = append(block, NULL, MIN(element->size, MIN(needed, MAX_MARKS)));
    ldc_marks_fill(block->data + summary->marks.offset, summary->marks.size, element,
                   LDC_MARK_UNSURE);
}

static LdcArgumentSummary describe(const LdcCommand *command, size_t index)
{
    const LdcLaunch *launch = &command->launch;
    const LdcLaunchArgument *argument = &launch->arguments[index];
    const LdcParameter *parameter = launch->parameters ? &launch->parameters[index] : NULL;
    LdcArgumentSummary summary = {
        .name = parameter && parameter->name && *parameter->name ? g_intern_string(parameter->name)
                                                                 : NULL,
        .holds = holding_of(command->call.process, argument, parameter),
        .may_hold_addresses =
            ldc_command_api(command)->passes_addresses_as_values && !element_of(launch, index),
    };
    if (summary.holds == LDC_HOLDS_VALUE && summary.may_hold_addresses &&
        may_be_host_address(argument->binding))
        summary.holds = LDC_HOLDS_NOTHING;
    if (summary.holds == LDC_HOLDS_LOCAL)
        summary.size = argument->binding->size;
    if (summary.holds != LDC_HOLDS_MEMORY)
        return summary;
    summary.buffer = argument->memory->storage->number;
    summary.is_input =
        !launch->unanalyzed ||
        (launch->operands && launch->operands[index].shares[LDC_READ] >= LDC_SHARE_SOME) ||
        argument->memory->flags & LDC_MEMORY_READ_ONLY ||
        (argument->memory->is_input && !summary.may_hold_addresses);
    return summary;
}

static GByteArray *begin_block(size_t argument_count)
{
    GByteArray *block = g_byte_array_new();
    append(block, NULL, sizeof(LdcSummary) + argument_count * sizeof(LdcArgumentSummary));
    return block;
}

static LdcSummary *end_block(GByteArray *block, const LdcCommand *command, LdcStanding standing,
                             size_t argument_count)
{
    const LdcLaunch *launch = command->kind == LDC_COMMAND_LAUNCH ? &command->launch : NULL;
    *(LdcSummary *)block->data = (LdcSummary){
        .size = block->len,
        .kernel = launch ? launch->name : NULL,
        .operator_name = launch ? launch->operator_name : NULL,
        .site = g_intern_string(ldc_location_label(command->call.location)),
        .number = launch ? launch->number : 0,
        .standing = standing,
        .pid = command->call.process->pid,
        .time = command->call.time,
        .rank = command->call.process->rank,
        .is_sure = !launch || launch->is_sure,
        .is_analyzed = launch && !ldc_launch_unknown(launch),
        .argument_count = argument_count,
    };
    return (LdcSummary *)g_byte_array_free(block, FALSE);
}

LdcSummary *ldc_summary_new(const LdcCommand *command, LdcStanding standing,
                            const LdcHistory *histories, LdcExcerpt (*captures)[2])
{
    const LdcLaunch *launch = &command->launch;
    GByteArray *block = begin_block(launch->argument_count);
    for (size_t i = 0; i < launch->argument_count; i++) {
        LdcArgumentSummary argument = describe(command, i);
        const LdcBinding *binding = launch->arguments[i].binding;
        if (argument.holds == LDC_HOLDS_VALUE)
            argument.excerpts[LDC_BEFORE] = append_excerpt(block, binding->bytes, binding->size);
        if (argument.holds == LDC_HOLDS_MEMORY)
            take_probes(&argument, block, launch, i, captures ? captures[i] : NULL);
        take_type(&argument, block, element_of(launch, i),
                  MAX(argument.excerpts[0].range.end, argument.excerpts[1].range.end));
        argument.history = histories[i];
        ((LdcSummary *)block->data)->arguments[i] = argument;
    }
    LdcSummary *summary = end_block(block, command, standing, launch->argument_count);
    summary->grid = launch->invocation.grid;
    return summary;
}

static LdcSummary *summarize_one(const LdcCommand *command, LdcArgumentSummary argument,
                                 const LdcType *element, LdcStanding standing)
{
    GByteArray *block = begin_block(1);
    take_type(&argument, block, element, LDC_MAX_SAMPLE_BYTES);
    ((LdcSummary *)block->data)->arguments[0] = argument;
    return end_block(block, command, standing, 1);
}

LdcSummary *ldc_summary_of_argument(const LdcCommand *command, size_t index, LdcStanding standing)
{
    LdcSummary *summary = summarize_one(command, describe(command, index),
                                        element_of(&command->launch, index), standing);
    summary->parameter = index;
    return summary;
}

LdcSummary *ldc_summary_of_download(const LdcCommand *command, uint64_t number,
                                    LdcStanding standing)
{
    const LdcAccess *source = &command->accesses[0];
    const LdcMemory *memory = source->memory;
    const LdcType *element = !memory ? NULL
                             : memory->kind == LDC_MEMORY_IMAGE
                                 ? ldc_image_channel_type(&memory->image)
                                 : memory->storage->element;
    LdcArgumentSummary argument = {.holds = LDC_HOLDS_MEMORY,
                                   .size = ldc_region_size(&source->region)};
    LdcSummary *summary = summarize_one(command, argument, element, standing);
    summary->kind = LDC_SUMMARY_LONE_DOWNLOAD;
    summary->kernel = g_intern_static_string("download");
    summary->number = number;
    return summary;
}

LdcSummary *ldc_summary_add_sample(LdcSummary *summary, LdcRange range, const void *bytes)
{
    size_t position = summary->size, size = range.end - range.begin;
    summary = g_realloc(summary, position + size);
    summary->size += size;
    memcpy((uint8_t *)summary + position, bytes, size);
    summary->arguments->excerpts[summary->kind == LDC_SUMMARY_UPLOAD ? LDC_BEFORE : LDC_AFTER] =
        (LdcExcerpt){range, NULL, position};
    return summary;
}

void ldc_summary_free(LdcSummary *summary)
{
    for (size_t i = 0; i < summary->argument_count; i++) {
        ldc_excerpt_release(&summary->arguments[i].excerpts[LDC_BEFORE]);
        ldc_excerpt_release(&summary->arguments[i].excerpts[LDC_AFTER]);
    }
    g_free(summary);
}
