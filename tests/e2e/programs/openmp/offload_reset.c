// Uploads a zero again after a region has changed it through a global pointer. Given an argument,
// it leaves out the region.
#pragma omp declare target
int *counter;

static void count_up(void)
{
    counter[0]++;
}
#pragma omp end declare target

int main(int count, char **words)
{
    (void)words;
    static int zero;
    counter = &zero;
#pragma omp target data map(to : counter [0:1])
    {
        if (count == 1) {
#pragma omp target
            count_up();
        }
#pragma omp target update to(counter [0:1])
    }
}
