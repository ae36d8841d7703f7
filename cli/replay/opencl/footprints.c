// Checks that the files of a capture cover what its launch reads and writes.
#include "cli/replay/opencl/footprints.h"

#include <inttypes.h>

#include "cli/common/errors.h"
#include "cli/replay/simulation.h"

static bool surely_touches(const LdcInvocation *invocation, size_t index, LdcDirection direction,
                           LdcExtent within, LdcWitness *witness)
{
    return ldc_invocation_find_access(invocation, index, direction, within, witness) ==
               LDC_SEARCH_FOUND &&
           witness->certain;
}

static bool check_argument(const LdcReplayCapture *capture, const LdcInvocation *invocation,
                           size_t index, bool needs_outputs, GError **error)
{
    const LdcReplayArgument *argument = &capture->arguments[index];
    LdcExtent beyond = {(int64_t)argument->size, INT64_MAX};
    LdcWitness witness;
    if (surely_touches(invocation, index, LDC_READ, beyond, &witness) ||
        surely_touches(invocation, index, LDC_WRITE, beyond, &witness))
        return ldc_fail(
            error,
            "'%s/%s.in' has the wrong size: %zu bytes, where the launch needs at least %" PRId64,
            capture->folder, argument->name, argument->size, witness.extent.end);
    if (needs_outputs && ldc_replay_is_memory(argument) && !argument->out &&
        surely_touches(invocation, index, LDC_WRITE, LDC_EXTENT_ANY, &witness))
        return ldc_fail(error,
                        "'%s/%s.out' is missing, and the kernel writes '%s'; --repeat runs it "
                        "without that file",
                        capture->folder, argument->name, argument->name);
    return true;
}

bool ldc_footprints_check(const LdcReplayCapture *capture, LdcKernelCode *kernel,
                          bool needs_outputs, GError **error)
{
    if (ldc_kernel_code_unanalyzed(kernel))
        return true;
    g_autofree LdcArgumentValue *values = g_new(LdcArgumentValue, capture->count);
    LdcInvocation invocation = ldc_replay_invocation(capture, kernel, values);
    for (size_t i = 0; i < capture->count; i++)
        if (capture->arguments[i].kind != LDC_REPLAY_VALUE &&
            !check_argument(capture, &invocation, i, needs_outputs, error))
            return false;
    return true;
}
