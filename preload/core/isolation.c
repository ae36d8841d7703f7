// Turns cancellation and ThreadSanitizer's checks off and on for one thread.
#include "preload/core/isolation.h"

#include <pthread.h>

#define IF_LINKED __attribute__((weak, visibility("default")))
typedef void annotation(const char *file, int line);
extern annotation ignore_reads __asm__("AnnotateIgnoreReadsBegin") IF_LINKED;
extern annotation ignore_writes __asm__("AnnotateIgnoreWritesBegin") IF_LINKED;
extern annotation check_reads __asm__("AnnotateIgnoreReadsEnd") IF_LINKED;
extern annotation check_writes __asm__("AnnotateIgnoreWritesEnd") IF_LINKED;

_Thread_local bool isolation_is_on;
static _Thread_local int cancel_state;

bool isolation_is_always_needed(void)
{
#ifdef __SANITIZE_THREAD__
    return false; // the tests have built the shim itself with the sanitizer, in order to be checked
#else
    return ignore_reads && ignore_writes && check_reads && check_writes;
#endif
}

void isolation_toggle(void)
{
    isolation_is_on = !isolation_is_on;
    if (isolation_is_always_needed()) {
        (isolation_is_on ? ignore_reads : check_reads)(__FILE__, __LINE__);
        (isolation_is_on ? ignore_writes : check_writes)(__FILE__, __LINE__);
    }
    if (isolation_is_on)
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    else
        pthread_setcancelstate(cancel_state, NULL);
}
