// Runs a team, and pauses the runtime hard. Then it does what its argument says.
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_team(int threads)
{
    int count = 0;
#pragma omp parallel num_threads(threads) reduction(+ : count)
    count++;
    return count != threads;
}

int main(int count, char **words)
{
    int status = count != 2 || run_team(2);
    if (status)
        return status;
    if (strcmp(words[1], "soft") == 0)
        return omp_pause_resource_all(omp_pause_soft) || run_team(2);
#ifdef OFFLOAD
    void *memory = omp_target_alloc(8, 0);
#pragma omp target
    {
    }
#endif
    if (omp_pause_resource_all(omp_pause_hard))
        return 1;
#ifdef OFFLOAD
    omp_target_free(memory, 0);
#endif
    if (strcmp(words[1], "team") == 0)
        return run_team(1);
    if (strncmp(words[1], "child", 5) == 0 && fork() == 0)
        _exit(strcmp(words[1], "child-team") == 0 && run_team(2));
    wait(&status);
    return status;
}
