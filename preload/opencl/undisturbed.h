// Lets the shim use files within a call of the program's, which must neither find errno changed nor
// be cancelled there.
#pragma once

#include <errno.h>
#include <pthread.h>

struct undisturbed {
    int saved_errno, cancel_state;
};

static inline struct undisturbed undisturbed_begin(void)
{
    struct undisturbed state = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel_state);
    return state;
}

static inline void undisturbed_end(struct undisturbed state)
{
    pthread_setcancelstate(state.cancel_state, NULL);
    errno = state.saved_errno;
}
