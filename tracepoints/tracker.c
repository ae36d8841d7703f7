// Stands in for LTTng-UST's list of its own descriptors, so that the shim can guard them. These
// definitions precede LTTng's in its symbol search, unless the program loaded LTTng-UST itself.
#include "tracepoints/tracker.h"

#include <fcntl.h>
#include <unistd.h>

// A shim that is only a layer, and not preloaded, is out of reach and sees no close().
#pragma weak ldchecker_adopt_descriptor
#pragma weak ldchecker_release_descriptor

__attribute__((visibility("default"))) int lttng_ust_add_fd_to_tracker(int descriptor);
__attribute__((visibility("default"))) void lttng_ust_delete_fd_from_tracker(int descriptor);

// LTTng goes on with the number that this returns.
int lttng_ust_add_fd_to_tracker(int descriptor)
{
    if (ldchecker_adopt_descriptor)
        return ldchecker_adopt_descriptor(descriptor);
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy >= 0)
        close(descriptor);
    return copy;
}

void lttng_ust_delete_fd_from_tracker(int descriptor)
{
    if (ldchecker_release_descriptor)
        ldchecker_release_descriptor(descriptor);
}
