// Registers a table of offload entries twice, in the version that the argument gives. With RUNTIME
// defined, this is instead the library that takes the table.
#include <stdint.h>
#include <stdlib.h>

void __tgt_register_lib(const void *images);

#ifdef RUNTIME
void __tgt_register_lib(const void *images)
{
    (void)images;
}
#else
int main(int argc, char **argv)
{
    static uint64_t entry[7];
    static const void *const images[] = {NULL, NULL, entry, entry + 7};
    entry[1] = strtoul(argv[argc - 1], NULL, 10) | 1 << 16;
    __tgt_register_lib(images);
    __tgt_register_lib(images);
    return 0;
}
#endif
