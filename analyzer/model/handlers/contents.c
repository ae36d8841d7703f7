// Follows how much of each capture has arrived. The bytes themselves only pass through.
#include "analyzer/model/handlers/contents.h"

#include "analyzer/model/handlers/results.h"

static LdcCommand *launch_of(LdcProcess *process, const LdcRecord *record)
{
    LdcCommand *command = ldc_find_sampled_command(process, record);
    return command && command->kind == LDC_COMMAND_LAUNCH ? command : NULL;
}

static LdcCapturedArgument *argument_of(const LdcCommand *command, const LdcRecord *record)
{
    LdcCapture *capture = command ? command->launch.capture : NULL;
    bool is_valid =
        capture && capture->state == LDC_CAPTURE_BEGUN && record->as.sample.moment <= LDC_AFTER;
    size_t index = is_valid ? ldc_launch_find_argument(&command->launch, record->as.sample.argument)
                            : SIZE_MAX;
    return index == SIZE_MAX ? NULL : &capture->arguments[index];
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
    size_t index = argument ? (size_t)(argument - command->launch.capture->arguments) : 0;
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
