// What the users of liblttng-ctl share.
#pragma once

#include <lttng/lttng.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"
#include "cli/recorder/protocol.h"

typedef struct lttng_channel LttngChannel;
typedef struct lttng_event LttngEvent;
typedef struct lttng_handle LttngHandle;
typedef struct lttng_session_descriptor LttngDescriptor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngChannel, lttng_channel_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngEvent, lttng_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngHandle, lttng_destroy_handle)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LttngDescriptor, lttng_session_descriptor_destroy)

static inline bool ldc_lttng_succeeded(int result, const char *action, GError **error)
{
    return result >= 0 || ldc_fail(error, "LTTng could not %s: %s", action, lttng_strerror(result));
}
