// Each rank's folder names its job, so that the ranks need no file in common and no order.
#include "cli/folder/job.h"

#include <unistd.h>

#include "analyzer/symbols/symbols.h"
#include "cli/common/errors.h"
#include "tracepoints/launcher.h"

#define JOB_FILE "ldchecker-job"

// What all ranks of a job have in common, and two jobs most likely do not.
static char *describe_job(void)
{
    static const char *const variables[] = {"PMIX_NAMESPACE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE",
                                            "SLURM_JOB_ID"};
    GString *text = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]))
            g_string_append_printf(text, "%s=%s ", variables[i], g_getenv(variables[i]));
    // An mpirun within Slurm has its own host's ranks outside the step that starts the others.
    if (g_getenv("SLURM_STEP_ID") && !g_getenv("OMPI_COMM_WORLD_SIZE"))
        g_string_append_printf(text, "SLURM_STEP_ID=%s", g_getenv("SLURM_STEP_ID"));
    g_string_append_c(text, '\n');
    return g_string_free(text, false);
}

int32_t ldc_job_size(void)
{
    // Each goes with the variable that gives the rank.
    const char *variable = g_getenv("OMPI_COMM_WORLD_RANK") ? "OMPI_COMM_WORLD_SIZE"
                           : g_getenv("PMI_RANK")           ? "PMI_SIZE"
                                                            : "SLURM_STEP_NUM_TASKS";
    return trace_launcher_rank() == TRACE_NO_RANK ? 0
                                                  : MAX(trace_parse_rank(g_getenv(variable)), 0);
}

// NULL while that rank has yet to write it in full.
static char *read_job(const char *directory, const char *rank_name)
{
    g_autofree char *path = g_build_filename(directory, rank_name, JOB_FILE, NULL);
    g_autofree char *text = NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                   g_file_get_contents(path, &text, NULL, NULL) && g_str_has_suffix(text, "\n")
               ? g_steal_pointer(&text)
               : NULL;
}

static bool holds_only(const char *directory, const char *job, GError **error)
{
    g_autofree char *found = NULL;
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, LDC_RANK_FOLDER_PREFIX))
            return ldc_fail(error, "'%s' is not empty; record into a new or empty folder",
                            directory);
        // One speaks for all, which spares a large job's file server.
        if (!found)
            found = read_job(directory, name);
    }
    return !found || g_str_equal(found, job) ||
           ldc_fail(error, "'%s' holds another job; record into a new or empty folder", directory);
}

LdcFolder *ldc_job_claim_rank(const char *directory, int32_t rank, GError **error)
{
    g_autofree char *job = describe_job();
    g_autofree char *path = g_strdup_printf("%s/" LDC_RANK_FOLDER_PREFIX "%d", directory, rank);
    if (!holds_only(directory, job, error))
        return NULL;
    if (access(path, F_OK) == 0) {
        ldc_fail(error, "'%s' exists; record into a new or empty folder", path);
        return NULL;
    }
    g_autoptr(LdcFolder) folder = ldc_folder_claim(path, error);
    if (!folder)
        return NULL;
    g_autofree char *file = g_build_filename(folder->path, JOB_FILE, NULL);
    if (g_file_set_contents_full(file, job, -1, G_FILE_SET_CONTENTS_NONE, 0600, error))
        return g_steal_pointer(&folder);
    ldc_folder_abandon(folder);
    return NULL;
}
