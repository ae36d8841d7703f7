// Finishes the traces here and not in ldchecker, which may have been killed.
#include "cli/recorder/closing.h"

#include "cli/folder/traces.h"
#include "cli/salvage/seal.h"
#include "cli/salvage/torn.h"

bool ldc_close_traces(const char *directory, GError **error)
{
    g_autoptr(GPtrArray) traces = ldc_find_traces(directory, error);
    if (!traces)
        return false;
    uint64_t now = (uint64_t)(g_get_monotonic_time() + 1) * 1000;
    bool is_done = ldc_torn_recover(directory, traces, now, error);
    for (guint i = 0; i < traces->len; i++)
        is_done &= ldc_seal_write(traces->pdata[i], is_done ? error : NULL);
    return is_done;
}
