// Loads, runs and unloads each library in turn, so that they all lie at one address.
#include "../case.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
    set_up();
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*work)(void) = library ? dlsym(library, "work") : NULL;
        if (!work)
            return 1;
        printf("%p\n", (void *)work);
        work();
        dlclose(library);
    }
    return tear_down();
}
