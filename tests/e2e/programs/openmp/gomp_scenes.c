// An OpenMP program for GCC, with what LLVM's runtime cannot do for it as options.
#include <omp.h>
#include <stdio.h>

int sum_in_tasks(void);

#ifndef CALLER
int sum_in_tasks(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 1; i <= 4; i++) {
#pragma omp task depend(mutexinoutset : sum) if (i != 3)
        sum += i;
    }
#ifdef TARGET
#pragma omp target map(tofrom : sum)
    sum++;
#endif
#ifdef SCAN
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < 4; i++) {
        sum += i;
#pragma omp scan inclusive(sum)
        printf("%d\n", sum);
    }
#endif
#ifdef ALLOCATOR
    omp_free(omp_alloc(1, omp_default_mem_alloc), omp_default_mem_alloc);
#endif
    return sum;
}
#endif

#ifdef OPENCL
int clGetPlatformIDs(unsigned room, void *platforms, unsigned *count);
#endif

int main(void)
{
#ifdef OPENCL
    unsigned count;
    clGetPlatformIDs(0, NULL, &count);
#endif
    printf("%d\n", sum_in_tasks());
}
