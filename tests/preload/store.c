// The store, in a real folder: its bounds, its privacy, and what it does with damage.
#include "preload/opencl/sources/store.h"
#include "tests/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char *home, *folder;

// What is kept in memory outlives a test, so each has keys of its own.
static uint64_t test_number;

static struct store_key key(uint64_t number)
{
    return (struct store_key){test_number, number};
}

static int set_up(void **state)
{
    (void)state;
    test_number++;
    home = g_dir_make_tmp("ldchecker-store-XXXXXX", NULL);
    folder = g_build_filename(home, ".cache/ldchecker/sources", NULL);
    g_unsetenv("XDG_CACHE_HOME");
    return !home || !g_setenv("HOME", home, true);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    int status = nftw(home, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    g_free(home);
    g_free(folder);
    return status;
}

static char *path_of(uint64_t number)
{
    return g_strdup_printf("%s/%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", folder,
                           test_number, number);
}

static bool is_written(uint64_t number)
{
    g_autofree char *path = path_of(number);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void put(uint64_t number, const char *text)
{
    store_put(key(number), text, strlen(text) + 1);
}

static void assert_entry(uint64_t number, const char *expected)
{
    size_t size = 0;
    g_autofree char *text = store_get(key(number), &size);
    assert_string_equal(text ? text : "(none)", expected ? expected : "(none)");
}

static unsigned mode_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & ALLPERMS;
}

static void only_the_owner_can_read(void **state)
{
    (void)state;
    mode_t mask = umask(0);
    assert_int_equal(g_mkdir_with_parents(folder, 0777), 0);
    put(1, "old");
    put(1, "new");
    umask(mask);
    assert_entry(1, "new");
    assert_entry(2, NULL);
    g_autofree char *path = path_of(1);
    assert_int_equal(mode_of(folder), 0700);
    assert_int_equal(mode_of(path), 0600);
}

static void a_damaged_entry_is_missing_until_it_is_put_again(void **state)
{
    (void)state;
    g_autofree char *path = path_of(1), *other = path_of(2), *aside = path_of(3);
    for (int damage = 0; damage < 6 + (geteuid() == 0); damage++) {
        put(1, "the first source");
        put(2, "another");
        assert_entry(1, "the first source");
        int file = open(path, O_WRONLY);
        assert_false(damage == 0   ? write(file, "T", 1) != 1
                     : damage == 1 ? ftruncate(file, 12)
                     : damage == 2 ? rename(other, path)
                     : damage == 3 ? rename(path, aside) || symlink(aside, path)
                     : damage == 4 ? unlink(path) || mkfifo(path, 0600)
                     : damage == 5 ? fchmod(file, 0666)
                                   : fchown(file, 12345, 12345));
        close(file);
        assert_entry(1, NULL);
    }
}

static void a_linked_folder_is_left_alone(void **state)
{
    (void)state;
    g_autofree char *parent = g_path_get_dirname(folder);
    assert_int_equal(g_mkdir_with_parents(parent, 0700), 0);
    assert_int_equal(symlink(home, folder), 0);
    put(1, "in memory");
    assert_false(is_written(1));
    assert_entry(1, "in memory");
}

static void a_missing_home_is_not_made(void **state)
{
    (void)state;
    g_autofree char *missing = g_build_filename(home, "missing", NULL);
    g_setenv("HOME", missing, true);
    put(1, "old");
    g_unsetenv("HOME");
    put(1, "new");
    assert_false(g_file_test(missing, G_FILE_TEST_EXISTS));
    assert_entry(1, "new");
}

static void a_limit_on_file_size_raises_no_signal(void **state)
{
    (void)state;
    struct rlimit old;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &old), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){12, old.rlim_max}), 0);
    put(1, "0123456789");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &old), 0);
    assert_false(is_written(1));
    assert_entry(1, "0123456789");
}

// A sparse file that was last used at that time.
static void plant(uint64_t number, off_t size, time_t used)
{
    g_autofree char *path = path_of(number);
    int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_false(size && ftruncate(file, size));
    assert_int_equal(futimens(file, (struct timespec[]){{used, 0}, {used, 0}}), 0);
    close(file);
}

static void the_least_recently_used_make_room(void **state)
{
    (void)state;
    put(0, "used again");
    plant(0, 0, 1);
    for (uint64_t i = 1; i < STORE_MAX_ENTRIES; i++)
        plant(i, 0, (time_t)(1 + i));
    assert_entry(0, "used again");
    put(STORE_MAX_ENTRIES, "one more");
    assert_true(is_written(0) && !is_written(1) && is_written(2) && is_written(STORE_MAX_ENTRIES));

    g_autofree char *strange = g_build_filename(folder, "notes.txt", NULL);
    assert_true(g_file_set_contents(strange, "", 0, NULL));
    plant(10, STORE_MAX_BYTES, 11);
    put(1, "no room");
    assert_true(is_written(1) && !is_written(9) && !is_written(10) && is_written(11));
    assert_true(g_file_test(strange, G_FILE_TEST_EXISTS));
}

static void processes_at_once_see_whole_entries(void **state)
{
    (void)state;
    enum { PROCESSES = 4, ROUNDS = 50, BYTES = 100000 };
    for (int i = 0; i < PROCESSES; i++) {
        if (fork())
            continue;
        char *text = g_strnfill(BYTES, (char)('a' + i));
        for (int round = 0; round < ROUNDS; round++) {
            put(1, text);
            size_t size = 0;
            char *found = store_get(key(1), &size);
            if (!found || size != BYTES + 1 || memcmp(found, found + 1, BYTES - 1) != 0)
                _exit(1);
            g_free(found);
        }
        _exit(0);
    }
    for (int i = 0, status; i < PROCESSES; i++)
        assert_true(wait(&status) > 0 && status == 0);
    assert_true(is_written(1));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(only_the_owner_can_read),
        TEST(a_damaged_entry_is_missing_until_it_is_put_again),
        TEST(a_linked_folder_is_left_alone),
        TEST(a_missing_home_is_not_made),
        TEST(a_limit_on_file_size_raises_no_signal),
        TEST(the_least_recently_used_make_room),
        TEST(processes_at_once_see_whole_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
