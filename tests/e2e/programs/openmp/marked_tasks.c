// OpenMP tasks and a loop, between marks.
#include "include/ldchecker.h"

int main(void)
{
    int first = 0, second = 0, sum = 0;
    ldchecker_mark("start");
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : first)
        first = 1;
#pragma omp task depend(out : second)
        second = 2;
#pragma omp task depend(in : second)
        sum = second;
#pragma omp taskwait
    }
    ldchecker_mark("tasks done");
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
    for (int i = 0; i < 8; i++)
        sum += first;
    ldchecker_mark("odd \"name\", #1\n");
    return sum != 10;
}
