// A new thread inherits its mask of signals.
#include "preload/process/own_thread.h"

#include "preload/core/isolation.h"

#include <pthread.h>
#include <signal.h>

void own_thread_start(void *(*run)(void *unused))
{
    ISOLATED;
    sigset_t all, former;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &former);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) == 0) {
        pthread_setname_np(thread, OWN_THREAD_NAME);
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &former, NULL);
}
