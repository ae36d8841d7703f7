// `ldchecker record`: records a program into a folder.
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/recording.h"

int ldc_record_main(const LdcVerb *verb, char **arguments)
{
    g_auto(LdcRecording) recording = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = ldc_options_new(verb, NULL);
    if (!ldc_recording_parse(&recording, context, verb, arguments, &error))
        return ldc_report(error, LDC_EXIT_NOT_RECORDED);
    if (!recording.directory) {
        ldc_say("record needs a folder for the trace: -o DIR");
        return LDC_EXIT_NOT_RECORDED;
    }
    int status;
    if (!ldc_recording_run(&recording, &status, &error))
        return ldc_report(error, status);
    return status;
}
