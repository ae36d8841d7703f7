// Both ends of the socket. It lies in the daemon's home, whose path is short enough for one.
#include "cli/recorder/requests.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/common/errors.h"
#include "cli/common/files.h"

#define NAME ".recorder"
#define FOLDER_LINK "folder"
#define SUCCESS "saved"

static int open_socket(const char *path, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    g_strlcpy(address->sun_path, path, sizeof address->sun_path);
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

int ldc_requests_open(const char *directory, const char *home, GError **error)
{
    g_autofree char *path = g_build_filename(home, NAME, NULL);
    g_autofree char *back = g_build_filename(home, FOLDER_LINK, NULL);
    struct sockaddr_un address;
    int listener = open_socket(path, &address);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0) {
        ldc_fail_errno(error, "cannot listen on '%s'", path);
    } else if (symlink(directory, back) != 0) {
        ldc_fail_errno(error, "cannot create '%s'", back);
    } else {
        g_autofree char *link = ldc_link_into(directory, path, error);
        if (link)
            return listener;
    }
    if (listener >= 0)
        close(listener);
    return -1;
}

void ldc_requests_close(int listener, const char *directory)
{
    g_autofree char *link = g_build_filename(directory, NAME, NULL);
    unlink(link);
    close(listener);
}

void ldc_requests_answer(int client, const GError *failure)
{
    const char *answer = failure ? failure->message : SUCCESS;
    send(client, answer, strlen(answer), MSG_NOSIGNAL);
    close(client);
}

bool ldc_requests_are_taken(const char *directory)
{
    g_autofree char *link = g_build_filename(directory, NAME, NULL);
    return g_file_test(link, G_FILE_TEST_IS_SYMLINK);
}

static char *find_own_folder(const char *process)
{
    g_autofree char *path = g_build_filename("/proc", process, "environ", NULL), *text = NULL;
    size_t size = 0;
    g_file_get_contents(path, &text, &size, NULL);
    for (const char *entry = text; entry && entry < text + size; entry += strlen(entry) + 1) {
        if (!g_str_has_prefix(entry, "LTTNG_HOME="))
            continue;
        g_autofree char *link = g_build_filename(strchr(entry, '=') + 1, FOLDER_LINK, NULL);
        return g_file_read_link(link, NULL);
    }
    return NULL;
}

char *ldc_requests_find_folder(const char *process)
{
    char *folder = find_own_folder(process);
    g_autofree char *path = g_build_filename("/proc", process, "task", process, "children", NULL),
                    *text = NULL;
    g_auto(GStrv) children =
        g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", " ", -1);
    for (char **child = children; !folder && *child && **child; child++)
        folder = find_own_folder(*child);
    return folder;
}

bool ldc_request_snapshot(const char *directory, GError **error)
{
    g_autofree char *link = g_build_filename(directory, NAME, NULL);
    g_autofree char *path = g_file_read_link(link, error);
    if (!path)
        return false;
    struct sockaddr_un address;
    int server = open_socket(path, &address);
    char answer[1024] = "";
    if (server >= 0 && connect(server, (struct sockaddr *)&address, sizeof address) == 0)
        recv(server, answer, sizeof answer - 1, MSG_WAITALL);
    if (server >= 0)
        close(server);
    if (!answer[0])
        return ldc_fail(error, "the recording of '%s' has ended, or runs on another host",
                        directory);
    return g_str_equal(answer, SUCCESS) || ldc_fail(error, "%s", answer);
}
