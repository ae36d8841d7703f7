// One of each of OpenMP's constructs for the host.
int main(void)
{
    int sum = 0;
#pragma omp parallel num_threads(2) // team
    {
#pragma omp for schedule(dynamic, 2) reduction(+ : sum)
        for (int i = 0; i < 6; i++)
            sum += i;
#pragma omp sections
        {
#pragma omp section
            sum++;
        }
#pragma omp single
        {
#pragma omp taskgroup
            {
#pragma omp task depend(out : sum) // task
                sum++;
            }
#pragma omp taskwait
        }
    }
    return sum != 17;
}
