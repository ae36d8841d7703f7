// A library for offload_opener.c, which leaves a table on the device.
int main(void)
{
    static int table[4] = {1, 2, 3, 4};
#pragma omp target enter data map(to : table)
    return table[0] != 1;
}
