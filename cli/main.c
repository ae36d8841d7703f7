// The ldchecker command: picks the verb.
#include <fcntl.h>
#include <glib.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/common/memory.h"
#include "cli/common/messages.h"
#include "cli/verbs/verbs.h"

static const LdcVerb verbs[] = {
    {"run", "-- PROGRAM [ARGUMENT...]", "Record a program, then check it", ldc_run_main},
    {"record", "-o DIR -- PROGRAM [ARGUMENT...]", "Record a program and its children",
     ldc_record_main},
    {"snapshot", "DIR|PID", "Tell where a running recording is, and write it out",
     ldc_snapshot_main},
    {"show", "DIR", "Print a trace's launches, with their arguments and values", ldc_show_main},
    {"check", "DIR", "Report the mistakes that a trace shows", ldc_check_main},
    {"stats", "DIR", "Print times, counts and bytes, and the largest wastes", ldc_stats_main},
    {"export", "DIR --format FORMAT -o FILE", "Write a timeline, a report or a graph",
     ldc_export_main},
    {"diff", "A B", "Find the first launch at which two traces differ", ldc_diff_main},
    {"extract", "DIR", "Write a trace's captured launches as files", ldc_extract_main},
    {"replay", "CAPTURES", "Run captured launches again, and compare their outputs",
     ldc_replay_main},
    {"tasks", "DIR", "Print the work, the span and the critical path", ldc_tasks_main},
    {"expect", "DIR FILE|--generate", "Hold a trace to a file of expected events", ldc_expect_main},
    {"doctor", "", "Check the set-up, and say how to mend it", ldc_doctor_main},
    {"explain", "[RULE]", "Describe a rule, with examples, or list the rules", ldc_explain_main},
    {"path", "preload|plugins|pytest",
     "Print an installed path, for plain LTTng, Babeltrace2 or pytest", ldc_path_main},
};

static void print_help(void)
{
    puts("Usage:\n  ldchecker COMMAND [OPTION...] ...\n\n"
         "A flight recorder and checker for GPU programs.\n\nCommands:");
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        printf("  %-12s%s\n", verbs[i].name, verbs[i].summary);
    puts("\nOptions:\n  -h, --help  Show this help, or after a command that command's\n"
         "  --version   Show the version\n\nStart with: ldchecker run -- ./program");
}

// Else a file of ours would take a closed stream's number and receive what is printed. The
// program still finds the stream closed.
static void occupy_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", O_RDONLY | O_CLOEXEC);
}

// GLib's own handler turns what the locale cannot encode into question marks.
static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

static int dispatch(char **arguments)
{
    const char *word = arguments[0];
    if (!word) {
        ldc_say("a command is needed; try 'ldchecker --help'");
        return LDC_EXIT_TROUBLE;
    }
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h")) {
        print_help();
        return 0;
    }
    if (g_str_equal(word, "--version")) {
        puts("ldchecker " LDCHECKER_VERSION);
        return 0;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++)
        if (g_str_equal(word, verbs[i].name))
            return verbs[i].main(&verbs[i], arguments);
    ldc_say("'%s' is not a command; try 'ldchecker --help'", word);
    return LDC_EXIT_TROUBLE;
}

int main(int argc, char **argv)
{
    occupy_closed_streams();
    ldc_memory_refuse_with(LDC_EXIT_TROUBLE);
    // Only the character set: numbers must print the same everywhere.
    setlocale(LC_CTYPE, "");
    g_set_print_handler(print_unconverted);
    int status = dispatch(argv + MIN(argc, 1));
    if (status != LDC_EXIT_TROUBLE && (fflush(stdout) != 0 || ferror(stdout))) {
        ldc_say("cannot write to standard output");
        return LDC_EXIT_TROUBLE;
    }
    return status;
}
