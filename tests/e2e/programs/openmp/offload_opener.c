// Runs the main() of a library that it opens by hand, twice over, with no OpenMP of its own.
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **words)
{
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run)(int, char **) = library ? dlsym(library, "main") : NULL;
    return !run || run(1, words) || run(1, words);
}
