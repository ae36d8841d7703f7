// Prints its folder and its arguments, and exits with the first.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char folder[4096];
    printf("in %s:", getcwd(folder, sizeof folder));
    for (int i = 1; i < argc; i++)
        printf(" <%s>", argv[i]);
    puts("");
    return (int)strtol(argv[1], NULL, 10);
}
