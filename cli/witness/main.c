// signal-witness: stays in ldchecker's process group, to tell which signals were sent to all of it.
//
// It is started with every signal blocked. For each signal number that it reads, it answers whether
// that signal was pending, and drops it. Its name is one that `pkill ldchecker` does not match.
#include <signal.h>
#include <time.h>
#include <unistd.h>

int main(void)
{
    for (unsigned char number; read(STDIN_FILENO, &number, 1) == 1;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        unsigned char was_pending = sigtimedwait(&wanted, NULL, &(struct timespec){0}) > 0;
        if (write(STDIN_FILENO, &was_pending, 1) != 1)
            break;
    }
    return 0;
}
