// Frees captures.
#include "analyzer/model/captures.h"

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
