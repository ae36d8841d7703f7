// Prints the offset of a call made from an inlined function, then the lines of both calls.
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

__attribute__((noinline)) static void report(int inner_line, int outer_line)
{
    Dl_info symbol;
    struct link_map *module;
    void *address = __builtin_return_address(0);
    dladdr1(address, &symbol, (void **)&module, RTLD_DL_LINKMAP);
    printf("%zu %d %d", (size_t)address - module->l_addr, inner_line, outer_line);
}

__attribute__((always_inline)) static inline void inlined(int outer_line)
{
    report(__LINE__, outer_line);
}

int main(void)
{
    inlined(__LINE__);
    return fflush(stdout);
}
