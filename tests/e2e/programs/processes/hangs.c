// Waits for ever for twelve commands, and says so once its clFinish has begun.
#include "../case.h"
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool is_about_to_wait;

// After the flag is set, the main thread sleeps nowhere but in the driver.
static void *announce(void *unused)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", getpid());
    while (!is_about_to_wait)
        usleep(1000);
    for (int asleep = 0; asleep < 20; asleep = state == 'S' ? asleep + 1 : 0) {
        FILE *file = fopen(path, "r");
        if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
            exit(1);
        fclose(file);
        usleep(1000);
    }
    puts("hanging");
    fflush(stdout);
    return unused;
}

int main(void)
{
    set_up();
    cl_event never = clCreateUserEvent(context, NULL);
    for (int i = 0; i < 12; i++)
        MUST(clEnqueueMarkerWithWaitList(queue, 1, &never, NULL));
    pthread_t thread;
    pthread_create(&thread, NULL, announce, NULL);
    is_about_to_wait = 1;
    return clFinish(queue);
}
