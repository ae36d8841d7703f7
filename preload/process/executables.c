// Reads the first bytes of an executable, as the kernel does.
#include "preload/process/executables.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_SCRIPTS = 4, HEAD_BYTES = 256 };

extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

// libc's own forms of these system calls are cancellation points, which exec is not.
static bool read_at(int file, void *bytes, size_t size, size_t offset)
{
    return syscall(SYS_pread64, file, bytes, size, offset) > 0;
}

static bool is_dynamic_linker(const char *path)
{
    return strncmp(basename(path), "ld-linux", strlen("ld-linux")) == 0 ||
           strncmp(basename(path), "ld64.so", strlen("ld64.so")) == 0;
}

static bool has_our_linker(int file, const ElfW(Ehdr) * header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != own_header.e_machine)
        return false;
    ElfW(Phdr) segment;
    for (size_t i = 0; i < header->e_phnum && read_at(file, &segment, sizeof segment,
                                                      header->e_phoff + i * sizeof segment);
         i++) {
        char linker[HEAD_BYTES] = "";
        if (segment.p_type == PT_INTERP)
            return read_at(file, linker, sizeof linker - 1, segment.p_offset) &&
                   is_dynamic_linker(linker);
    }
    return false;
}

static bool changes_identity(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                         (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

// The C library's own tool is static, and uses no device. Python runs it to find libraries.
static bool is_ldconfig(const char *path)
{
    return strcmp(basename(path), "ldconfig") == 0 || strcmp(basename(path), "ldconfig.real") == 0;
}

static bool ignores_preload(int directory, const char *path, int scripts)
{
    if (is_dynamic_linker(path) || is_ldconfig(path))
        return false;
    int file = *path ? (int)syscall(SYS_openat, directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                     : directory;
    union {
        char text[HEAD_BYTES];
        ElfW(Ehdr) header;
    } head = {""};
    bool ignores = read_at(file, &head, sizeof head - 1, 0) &&
                   memcmp(head.text, ELFMAG, SELFMAG) == 0 &&
                   (changes_identity(file) || !has_our_linker(file, &head.header));
    if (*path && file >= 0)
        syscall(SYS_close, file);
    if (strncmp(head.text, "#!", 2) != 0 || scripts == MAX_SCRIPTS)
        return ignores;
    char *interpreter = head.text + 2 + strspn(head.text + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return ignores_preload(AT_FDCWD, interpreter, scripts + 1);
}

bool executable_ignores_preload(int directory, const char *path, bool searches)
{
    if (!path) // the kernel refuses it
        return false;
    if (!searches || strchr(path, '/'))
        return ignores_preload(directory, path, 0);
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin", *end;; folder = end + 1) {
        end = strchrnul(folder, ':');
        size_t length = (size_t)(end - folder);
        if (length + strlen(path) < PATH_MAX) {
            char found[length + strlen(path) + 2];
            stpcpy(stpcpy(mempcpy(found, folder, length), length ? "/" : ""), path);
            if (access(found, X_OK) == 0)
                return ignores_preload(AT_FDCWD, found, 0);
        }
        if (!*end)
            return false;
    }
}
