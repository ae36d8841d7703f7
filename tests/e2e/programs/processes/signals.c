// Prints each signal that it gets, with the value that came with it, until its input ends.
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    struct pollfd inputs[] = {{signalfd(-1, &all, 0), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    dprintf(STDOUT_FILENO, "ready\n");
    struct signalfd_siginfo got;
    while (poll(inputs, 2, -1) > 0 && inputs[0].revents && read(inputs[0].fd, &got, sizeof got) > 0)
        dprintf(STDOUT_FILENO, "%u %d\n", got.ssi_signo, got.ssi_int);
    return 0;
}
