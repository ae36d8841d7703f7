// Of many launches in one stream, the last but one takes ten seconds: endless COUNT
// wait|sleep|leave Prints the process's id, and then waits for the device, sleeps outside CUDA, or
// ends its thread.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__global__ void spin(int *last_step, int step, int slow_step)
{
    unsigned long long begin, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(begin));
    do {
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    } while (step == slow_step && now - begin < 10'000'000'000);
    *last_step = step;
}

int main(int, char **argv)
{
    int *last_step, count = atoi(argv[1]);
    cudaMalloc(&last_step, sizeof *last_step);
    for (int step = 1; step <= count; step++)
        spin<<<1, 1>>>(last_step, step, count - 1);
    printf("%d\n", getpid());
    fflush(stdout);
    if (*argv[2] == 'l')
        pthread_exit(NULL);
    return *argv[2] == 's' ? pause() : cudaDeviceSynchronize();
}
