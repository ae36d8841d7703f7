// Makes LTTng's daemons and liblttng-ctl take the user for an ordinary one, whoever it is.
//
// They ignore LTTNG_HOME for root, and prefer the system's daemon for the "tracing" group. Really
// changing the user or the mounts takes privileges that containers withhold, so only the answers
// that LTTng gets are changed. The kernel's view, and the traced program's, stay as they are.
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INTERPOSED __attribute__((visibility("default")))

static const uid_t ordinary_user = (uid_t)-2;

static uid_t true_user(void)
{
    uid_t user, effective, saved;
    getresuid(&user, &effective, &saved);
    return effective;
}

// The kernel checks the credentials in a message, and the daemon compares them with its own.
static void translate_credentials(const struct msghdr *message, uid_t from, uid_t to)
{
    struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_CREDENTIALS)
        return;
    struct ucred credentials;
    memcpy(&credentials, CMSG_DATA(control), sizeof credentials);
    if (credentials.uid == from)
        credentials.uid = to;
    memcpy(CMSG_DATA(control), &credentials, sizeof credentials);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
INTERPOSED uid_t getuid(void)
{
    return ordinary_user;
}

INTERPOSED uid_t geteuid(void)
{
    return ordinary_user;
}

INTERPOSED int fchown(int descriptor, uid_t owner, gid_t group)
{
    return (int)syscall(SYS_fchown, descriptor, owner == ordinary_user ? (uid_t)-1 : owner, group);
}

INTERPOSED ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    translate_credentials(message, ordinary_user, true_user());
    return syscall(SYS_sendmsg, socket, message, flags);
}

INTERPOSED ssize_t recvmsg(int socket, struct msghdr *message, int flags)
{
    ssize_t size = syscall(SYS_recvmsg, socket, message, flags);
    if (size >= 0)
        translate_credentials(message, true_user(), ordinary_user);
    return size;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// Under another name in C, since a fortified <unistd.h> defines getgroups itself.
INTERPOSED int ldc_no_groups(int size, gid_t *groups) __asm__("getgroups");
int ldc_no_groups(int size, gid_t *groups)
{
    (void)size;
    (void)groups;
    return 0;
}
