// Runs a program, and words its failure.
#include "cli/common/child.h"

#include <string.h>
#include <sys/wait.h>

static GStrv environment_with(const char *debug)
{
    GStrv environment = g_get_environ();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        // Where Clang lies is part of the installation, and no setting.
        if (g_str_has_prefix(*name, "LDCHECKER_") && !g_str_equal(*name, "LDCHECKER_CLANG"))
            environment = g_environ_unsetenv(environment, *name);
    return debug ? g_environ_setenv(environment, "LDCHECKER_DEBUG", debug, true) : environment;
}

static char *describe_failure(int status, const char *messages)
{
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGALRM)
        return g_strdup("it hung");
    if (signal)
        return g_strdup_printf("it was killed: %s", g_strsignal(signal));
    g_auto(GStrv) lines = g_strsplit(messages, "\n", -1);
    for (guint i = g_strv_length(lines); i-- > 0;) {
        const char *line = lines[i];
        if (*line && !g_str_has_prefix(line, "ldchecker["))
            return g_strdup(g_str_has_prefix(line, "ldchecker: ") ? strchr(line, ' ') + 1 : line);
    }
    return g_strdup_printf("it ended with status %d", WEXITSTATUS(status));
}

LdcChild ldc_child_run(const char *const *command, const char *debug)
{
    g_auto(GStrv) environment = environment_with(debug);
    g_autoptr(GError) error = NULL;
    LdcChild child = {0};
    int status;
    if (!g_spawn_sync(NULL, (char **)command, environment, G_SPAWN_SEARCH_PATH, NULL, NULL,
                      &child.output, &child.messages, &status, &error))
        return (LdcChild){g_strdup(""), g_strdup(""), g_strdup(error->message)};
    if (status != 0)
        child.failure = describe_failure(status, child.messages);
    return child;
}

void ldc_child_clear(LdcChild *child)
{
    g_free(child->output);
    g_free(child->messages);
    g_free(child->failure);
}
