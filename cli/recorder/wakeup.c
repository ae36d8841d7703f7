// Provides LTTng-UST's wake-up files for the length of a recording. Left to itself it would fork
// inside the program to create them, which the program sees as a SIGCHLD, and never remove them.
#include "cli/recorder/wakeup.h"

#include "cli/common/errors.h"

#include <errno.h>
#include <fcntl.h>
#include <lttng/ust-ctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SYSTEM_FILE, USER_FILE };

static uid_t real_user(void)
{
    uid_t user, effective, saved;
    getresuid(&user, &effective, &saved); // getuid is interposed in this process
    return user;
}

static char *name_of(int file)
{
    return file == SYSTEM_FILE ? g_strdup("/" LTTNG_UST_WAIT_FILENAME)
                               : g_strdup_printf("/" LTTNG_UST_WAIT_FILENAME "-%u", real_user());
}

// Returns whether the file was there, if only for a moment.
static bool create(const char *name, mode_t mode)
{
    int descriptor = shm_open(name, O_RDWR | O_CREAT | O_EXCL, mode);
    if (descriptor < 0)
        return errno == EEXIST;
    bool is_made =
        fchmod(descriptor, mode) == 0 && ftruncate(descriptor, sysconf(_SC_PAGESIZE)) == 0;
    if (!is_made)
        shm_unlink(name);
    close(descriptor);
    return is_made;
}

// A recording that ends just now may have a lease on the file, or remove it.
static int hold(const char *name, mode_t mode)
{
    enum { TRIES = 1000, NAP_MICROSECONDS = 10000 };
    for (int tries = 0; tries < TRIES && create(name, mode); tries++) {
        int descriptor = shm_open(name, O_RDONLY | O_NONBLOCK, 0);
        struct stat status;
        if (descriptor >= 0 && fstat(descriptor, &status) == 0 && status.st_nlink > 0)
            return descriptor;
        if (descriptor >= 0)
            close(descriptor);
        else if (errno != EWOULDBLOCK && errno != ENOENT)
            break;
        g_usleep(NAP_MICROSECONDS);
    }
    return -1;
}

LdcWakeupFiles ldc_wakeup_files_hold(void)
{
    static const mode_t modes[] = {[SYSTEM_FILE] = 0666, [USER_FILE] = 0640}; // as LTTng-UST's
    LdcWakeupFiles files;
    for (int file = 0; file < LDC_WAKEUP_FILES; file++) {
        g_autofree char *name = name_of(file);
        files.descriptors[file] = hold(name, modes[file]);
    }
    return files;
}

bool ldc_wakeup_files_check(const LdcWakeupFiles *files, GError **error)
{
    g_autofree char *name = name_of(USER_FILE);
    struct stat status;
    return (fstat(files->descriptors[USER_FILE], &status) == 0 && status.st_uid == real_user()) ||
           ldc_fail(error, "LTTng needs /dev/shm%s, which cannot be made or is another user's",
                    name);
}

void ldc_wakeup_files_release(const LdcWakeupFiles *files)
{
    for (int file = 0; file < LDC_WAKEUP_FILES; file++) {
        if (files->descriptors[file] >= 0)
            close(files->descriptors[file]);
        g_autofree char *name = name_of(file);
        int descriptor = shm_open(name, O_RDONLY | O_NONBLOCK, 0);
        if (descriptor < 0)
            continue;
        // A write lease is granted only if nobody else has the file open or mapped.
        if (fcntl(descriptor, F_SETLEASE, F_WRLCK) == 0)
            shm_unlink(name);
        close(descriptor);
    }
}
