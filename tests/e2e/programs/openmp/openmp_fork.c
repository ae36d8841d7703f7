// Makes two tasks, forks, and makes three in the child.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int make_tasks(int count)
{
    int done = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < count; i++) {
#pragma omp task depend(inout : done)
        done++;
    }
    return done != count;
}

int main(void)
{
    int status = make_tasks(2);
    if (status == 0 && fork() == 0)
        exit(make_tasks(3));
    wait(&status);
    return status;
}
