// `ldchecker record`: records a program into a folder.
#include "cli/common/messages.h"
#include "cli/launcher/recording.h"
#include "cli/options/options.h"

int ldc_record_main(const LdcVerb *verb, char **arguments)
{
    g_auto(LdcRecording) recording = {0};
    const GOptionEntry entries[] = {
        {"relay", 0, 0, LDC_OPTION_VALUE, &recording.relay,
         "Send the trace to an lttng-relayd: net://HOST[:CONTROL:DATA][/FOLDER]", "URL"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, entries);
    if (!ldc_recording_parse(&recording, context, verb, arguments, &error))
        return ldc_report(error, LDC_EXIT_NOT_RECORDED);
    if (recording.relay && !g_str_has_prefix(recording.relay, "net://") &&
        !g_str_has_prefix(recording.relay, "net6://")) {
        ldc_say("--relay takes net://HOST[:CONTROL:DATA][/FOLDER], not '%s'", recording.relay);
        return LDC_EXIT_NOT_RECORDED;
    }
    if (!recording.directory && !recording.relay) {
        ldc_say("record needs a folder for the trace: -o DIR");
        return LDC_EXIT_NOT_RECORDED;
    }
    LdcRecorded recorded;
    if (!ldc_recording_run(&recording, &recorded, &error))
        return ldc_report(error, recorded.status);
    return ldc_recorded_exit(&recorded);
}
