// One file for each entry: its bytes, then a checksum of them and of the key.
#include "preload/opencl/sources/store.h"

#include "preload/core/lock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { KEY_DIGITS = 32, NAME_BYTES = 80 };

// The program may need the disk too, so the store takes at most this share of what is free.
enum { DISK_SHARE = 8 };

enum { MAX_UNWRITTEN_BYTES = 64 << 20 };

static lock_t lock;

// The entries that the folder could not take, the newest first.
static struct unwritten {
    struct unwritten *next;
    struct store_key key;
    size_t size;
    char bytes[];
} * unwritten;

// Makes the folders of `path` whose names end at or after `from`.
static void make_folders(char *path, size_t from)
{
    for (char *end = path + from; (end = strchr(end, '/')); end++) {
        *end = '\0';
        mkdir(path, S_IRWXU);
        *end = '/';
    }
}

// The XDG specification has a relative path ignored. A home that is missing is not made.
static int open_cache(bool makes)
{
    const char *cache = secure_getenv("XDG_CACHE_HOME");
    bool is_given = cache && *cache == '/';
    const char *base = is_given ? cache : secure_getenv("HOME");
    char path[PATH_MAX];
    if (!base || *base != '/' ||
        snprintf(path, sizeof path, "%s/%s", base, is_given ? "" : ".cache/") >= PATH_MAX)
        return -1;
    if (makes)
        make_folders(path, is_given ? 1 : strlen(base) + 1);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

// Closes `parent`. A link or another user's folder is left alone.
static int open_private(int parent, const char *name, bool makes)
{
    if (parent < 0)
        return -1;
    if (makes)
        mkdirat(parent, name, S_IRWXU);
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    close(parent);
    if (folder < 0)
        return -1;
    struct stat status;
    if (fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
        (!makes || !(status.st_mode & (S_IRWXG | S_IRWXO)) ||
         fchmod(folder, status.st_mode & S_IRWXU) == 0))
        return folder;
    close(folder);
    return -1;
}

static int open_store(bool makes)
{
    return open_private(open_private(open_cache(makes), "ldchecker", makes), "sources", makes);
}

static void name_entry(char name[NAME_BYTES], struct store_key key)
{
    snprintf(name, NAME_BYTES, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

static uint64_t checksum_of(struct store_key key, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, XXH3_64bits(&key, sizeof key));
}

static bool transfer(int file, char *bytes, size_t size, bool writes)
{
    while (size) {
        ssize_t done = writes ? write(file, bytes, size) : read(file, bytes, size);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        bytes += done;
        size -= (size_t)done;
    }
    return true;
}

static bool is_trusted(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH)) && status->st_size > (off_t)sizeof(uint64_t) &&
           status->st_size <= STORE_MAX_ENTRY_BYTES + (off_t)sizeof(uint64_t);
}

// Marks the entry as used, by its time of modification.
static void *read_entry(int folder, struct store_key key, size_t *size)
{
    char name[NAME_BYTES];
    name_entry(name, key);
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct stat status;
    uint64_t checksum;
    char *bytes = NULL;
    if (fstat(file, &status) == 0 && is_trusted(&status))
        bytes = malloc(*size = (size_t)status.st_size - sizeof checksum);
    if (bytes && transfer(file, bytes, *size, false) &&
        transfer(file, (char *)&checksum, sizeof checksum, false) &&
        checksum == checksum_of(key, bytes, *size)) {
        futimens(file, NULL);
    } else {
        free(bytes);
        bytes = NULL;
    }
    close(file);
    return bytes;
}

struct listed {
    struct timespec used;
    uint64_t size;
    char name[NAME_BYTES];
};

struct listing {
    struct listed *files;
    size_t count, capacity;
    uint64_t bytes;
};

// Takes the files that a killed writer has left, too. Their names start as an entry's do.
static bool list_files(int folder, struct listing *listing)
{
    int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = own < 0 ? NULL : fdopendir(own);
    if (!stream) {
        if (own >= 0)
            close(own);
        return false;
    }
    const struct dirent *entry;
    while ((entry = readdir(stream))) {
        struct stat status;
        if (strspn(entry->d_name, "0123456789abcdef") != KEY_DIGITS ||
            strlen(entry->d_name) >= NAME_BYTES ||
            fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (listing->count == listing->capacity) {
            listing->capacity = 2 * listing->capacity + 64;
            struct listed *files = reallocarray(listing->files, listing->capacity, sizeof *files);
            if (!files)
                break;
            listing->files = files;
        }
        struct listed *file = &listing->files[listing->count++];
        *file = (struct listed){.used = status.st_mtim, .size = (uint64_t)status.st_size};
        memcpy(file->name, entry->d_name, strlen(entry->d_name));
        listing->bytes += file->size;
    }
    closedir(stream);
    return !entry;
}

static int compare_use(const void *left, const void *right)
{
    struct timespec a = ((const struct listed *)left)->used,
                    b = ((const struct listed *)right)->used;
    return a.tv_sec != b.tv_sec ? (a.tv_sec > b.tv_sec) - (a.tv_sec < b.tv_sec)
                                : (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static uint64_t most_bytes(int folder, uint64_t held)
{
    struct statvfs disk;
    if (fstatvfs(folder, &disk) != 0 || !disk.f_blocks)
        return STORE_MAX_BYTES;
    uint64_t share = (disk.f_bavail * disk.f_frsize + held) / DISK_SHARE;
    return share < STORE_MAX_BYTES ? share : STORE_MAX_BYTES;
}

static bool make_room(int folder, uint64_t size)
{
    struct listing listing = {0};
    uint64_t most = list_files(folder, &listing) ? most_bytes(folder, listing.bytes) : 0;
    if (listing.count)
        qsort(listing.files, listing.count, sizeof *listing.files, compare_use);
    for (size_t i = 0; size <= most && i < listing.count &&
                       (listing.bytes + size > most || listing.count - i >= STORE_MAX_ENTRIES);
         i++) {
        unlinkat(folder, listing.files[i].name, 0);
        listing.bytes -= listing.files[i].size;
    }
    free(listing.files);
    return size <= most;
}

// A reader sees the old entry or the new one, as the file gets its name once it is whole.
static bool write_entry(int folder, struct store_key key, const void *bytes, size_t size)
{
    uint64_t checksum = checksum_of(key, bytes, size);
    // A write past the program's limit would end it with SIGXFSZ.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size + sizeof checksum ||
        !make_room(folder, size + sizeof checksum))
        return false;

    char name[NAME_BYTES], draft[NAME_BYTES];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    name_entry(name, key);
    snprintf(draft, sizeof draft, "%.*s.%d.%ld", KEY_DIGITS, name, gettid(), now.tv_nsec);
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    bool is_whole = fchmod(file, S_IRUSR | S_IWUSR) == 0 &&
                    transfer(file, (char *)bytes, size, true) &&
                    transfer(file, (char *)&checksum, sizeof checksum, true);
    if (close(file) == 0 && is_whole && renameat(folder, draft, folder, name) == 0)
        return true;
    unlinkat(folder, draft, 0);
    return false;
}

static bool has_entry(int folder, struct store_key key, const void *bytes, size_t size)
{
    size_t old_size = 0;
    void *old = read_entry(folder, key, &old_size);
    bool is_same = old && old_size == size && memcmp(old, bytes, size) == 0;
    free(old);
    return is_same;
}

static bool has_key(const struct unwritten *entry, struct store_key key)
{
    return entry->key.high == key.high && entry->key.low == key.low;
}

static void keep_unwritten(struct store_key key, const void *bytes, size_t size)
{
    struct unwritten *added = malloc(sizeof *added + size);
    if (!added)
        return;
    added->key = key;
    added->size = size;
    memcpy(added->bytes, bytes, size);
    lock_take(&lock);
    added->next = unwritten;
    unwritten = added;
    size_t total = size, count = 1;
    for (struct unwritten **link = &added->next, *entry; (entry = *link);) {
        if (has_key(entry, key) || (total += entry->size) > MAX_UNWRITTEN_BYTES ||
            ++count > STORE_MAX_ENTRIES) {
            *link = entry->next;
            free(entry);
        } else {
            link = &entry->next;
        }
    }
    lock_drop(&lock);
}

static void *copy_unwritten(struct store_key key, size_t *size)
{
    lock_take(&lock);
    const struct unwritten *entry = unwritten;
    while (entry && !has_key(entry, key))
        entry = entry->next;
    void *bytes = entry ? malloc(entry->size) : NULL;
    if (bytes)
        memcpy(bytes, entry->bytes, *size = entry->size);
    lock_drop(&lock);
    return bytes;
}

void store_put(struct store_key key, const void *bytes, size_t size)
{
    if (!size || size > STORE_MAX_ENTRY_BYTES)
        return;
    int folder = open_store(true);
    if (folder < 0 ||
        !(has_entry(folder, key, bytes, size) || write_entry(folder, key, bytes, size)))
        keep_unwritten(key, bytes, size);
    if (folder >= 0)
        close(folder);
}

void *store_get(struct store_key key, size_t *size)
{
    int folder = open_store(false);
    void *bytes = folder < 0 ? NULL : read_entry(folder, key, size);
    if (folder >= 0)
        close(folder);
    return bytes ? bytes : copy_unwritten(key, size);
}
