// signal-witness: stays in ldchecker's process group, to tell which signals were sent to all of it,
// and to wake ldchecker where the program alone was continued.
//
// It is started with every signal blocked. Its name is one that `pkill ldchecker` does not match.
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/launcher/witness/protocol.h"

enum { POLL_MILLISECONDS = 50 };

// ldchecker's own SIGCONT is only meant to wake this process.
static bool take_pending(int number)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, number);
    siginfo_t signal;
    return sigtimedwait(&wanted, &signal, &(struct timespec){0}) > 0 && signal.si_pid != getppid();
}

static bool is_stopped(pid_t process)
{
    char path[32], line[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end && strncmp(name_end, ") T", 3) == 0;
}

int main(void)
{
    for (LdcWitnessRequest request;
         read(STDIN_FILENO, &request, sizeof request) == sizeof request;) {
        if (request.signal && write(STDIN_FILENO, &(bool){take_pending(request.signal)}, 1) != 1)
            break;
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        while (request.stopped && poll(&input, 1, POLL_MILLISECONDS) == 0) {
            if (!is_stopped(request.stopped))
                kill(getppid(), SIGCONT);
        }
    }
    return 0;
}
