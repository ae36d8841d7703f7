// Follows how much of each capture has arrived. The bytes themselves only pass through.
#include "analyzer/model/captures.h"

#include "analyzer/model/handlers/results.h"
#include "analyzer/model/text.h"

static LdcCommand *launch_of(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = ldc_find_sampled_command(process, record);
    return command && command->kind == LDC_COMMAND_LAUNCH ? command : NULL;
}

static LdcCapturedArgument *argument_of(const LdcCommand *command, const LdcRecord *record)
{
    LdcCapture *capture = command ? command->launch.capture : NULL;
    bool is_valid = capture && capture->state == LDC_CAPTURE_BEGUN &&
                    record->as.sample.moment <= LDC_AFTER &&
                    record->as.sample.argument < capture->argument_count;
    return is_valid ? &capture->arguments[record->as.sample.argument] : NULL;
}

static LdcCapture *capture_new(const LdcRecord *record, size_t count)
{
    LdcCapture *capture = g_malloc0(sizeof *capture + count * sizeof *capture->arguments);
    capture->state = (LdcCaptureKind)record->as.sample.kind;
    capture->bytes = ldc_word(record->as.sample.numbers, 0);
    capture->limit = ldc_word(record->as.sample.numbers, 1);
    capture->prefix = g_intern_string(record->as.sample.prefix);
    capture->argument_count = count;
    return capture;
}

void ldc_take_capture(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = launch_of(process, record);
    LdcCapturedArgument *argument = argument_of(command, record);
    LdcCaptureKind kind = (LdcCaptureKind)record->as.sample.kind;
    if (kind <= LDC_CAPTURE_UNCHAINED) {
        if (command && !command->launch.capture)
            command->launch.capture = capture_new(record, command->launch.argument_count);
    } else if (argument && kind == LDC_CAPTURE_DISTURBED) {
        command->launch.capture->is_disturbed = true;
    } else if (argument && (kind == LDC_CAPTURE_IMAGE || kind == LDC_CAPTURE_SAMPLER)) {
        argument->is_described = true;
        for (size_t i = 0; i < G_N_ELEMENTS(argument->numbers); i++)
            argument->numbers[i] = ldc_word(record->as.sample.numbers, i);
    } else if (argument) {
        argument->contents[record->as.sample.moment].fault = kind;
    }
}

void ldc_take_contents(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = launch_of(process, record);
    LdcCapturedArgument *argument = argument_of(command, record);
    size_t index = record->as.sample.argument;
    // The shim knows no types, so it also reads a buffer whose handle a number happens to equal.
    if (!argument || !command->launch.arguments[index].memory)
        return;
    LdcMoment moment = (LdcMoment)record->as.sample.moment;
    LdcContents *contents = &argument->contents[moment];
    size_t length = MIN(record->sample_size, 8 * record->sample.count);
    command->launch.capture->has_output |= moment == LDC_AFTER;
    if (!contents->size)
        contents->size = record->as.sample.size;
    if (record->as.sample.size != contents->size ||
        record->as.sample.offset != contents->received || !length ||
        length > contents->size - contents->received)
        return;
    contents->received += length;
    LDC_NOTIFY(process, captured, command, index, moment, record->sample.items, length);
}

void ldc_capture_drop_kept(LdcCapture *capture)
{
    for (size_t i = 0; i < capture->argument_count; i++) {
        for (LdcMoment moment = LDC_BEFORE; moment <= LDC_AFTER; moment++) {
            if (capture->arguments[i].contents[moment].kept)
                g_string_free(g_steal_pointer(&capture->arguments[i].contents[moment].kept), TRUE);
        }
    }
}

void ldc_capture_free(LdcCapture *capture)
{
    ldc_capture_drop_kept(capture);
    g_free(capture);
}

char *ldc_capture_explain_absence(const LdcCapture *capture)
{
    if (capture->state == LDC_CAPTURE_OVER_LIMIT)
        return g_strdup_printf("its %s would pass the --capture-limit of %s",
                               ldc_size_text(capture->bytes), ldc_size_text(capture->limit));
    if (capture->state == LDC_CAPTURE_UNCHAINED)
        return g_strdup(
            "no read could be put around it, as while a command waits for a user event");
    return NULL;
}

const char *ldc_capture_explain_gap(const LdcCommand *command, size_t index, LdcMoment moment)
{
    const LdcContents *contents = &command->launch.capture->arguments[index].contents[moment];
    if (ldc_contents_is_whole(contents))
        return NULL;
    if (contents->fault == LDC_CAPTURE_OFF_LIMITS)
        return "it is mapped for writing, shared with another interface, or a pipe";
    if (contents->fault == LDC_CAPTURE_REFUSED)
        return "memory ran out, or the driver refused the read";
    if (command->launch.arguments[index].is_released)
        return "it had been released";
    if (contents->size)
        return "the trace holds only a part of it";
    return ldc_command_is_finished(command) ? "the trace does not hold it"
                                            : "the launch was never seen to finish";
}
