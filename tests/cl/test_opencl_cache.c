/* The cache of built OpenCL kernels, on made-up binaries in a temporary folder. */
#include "cl/cache.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ftw.h>
#include <glob.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEY = 1, OTHER_KEY = 2 };

static const char binary[] = "a binary\0with a zero inside";
static const char other_binary[] = "another";

/* Each test works in an empty folder of its own, so its paths are relative. */
static int enter_folder(void **state) {
    static char folder[PATH_MAX];
    const char *root = getenv("TMPDIR");
    (void)snprintf(folder, sizeof folder, "%s/qshard-XXXXXX", root && *root == '/' ? root : "/tmp");
    *state = folder;
    return !mkdtemp(folder) || chdir(folder) || setenv("QSHARD_CACHE_DIR", "cache", 1) ||
           unsetenv("XDG_CACHE_HOME") || unsetenv("HOME");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_folder(void **state) {
    return chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static size_t count_matches(const char *pattern) {
    glob_t matches = {0};
    const size_t count = glob(pattern, 0, NULL, &matches) == 0 ? matches.gl_pathc : 0;
    globfree(&matches);
    return count;
}

static bool holds(uint64_t key, const void *expected, size_t expected_size) {
    size_t size = 0;
    unsigned char *stored = qs_opencl_cache_read(key, &size);
    const bool same = stored && size == expected_size && memcmp(stored, expected, size) == 0;
    free(stored);
    return same;
}

static void assert_missing(uint64_t key) {
    size_t size = 0;
    assert_null(qs_opencl_cache_read(key, &size));
}

static void store(void) {
    qs_opencl_cache_write(KEY, binary, sizeof binary);
}

#define STORED_FILE "cache/opencl-0000000000000001.bin"
#define OTHER_FILE "cache/opencl-0000000000000002.bin"

static off_t stored_size(void) {
    struct stat status;
    assert_int_equal(stat(STORED_FILE, &status), 0);
    return status.st_size;
}

static void test_gives_back_what_each_key_stored_last(void **state) {
    (void)state;
    assert_missing(KEY);
    store();
    assert_missing(OTHER_KEY);
    qs_opencl_cache_write(OTHER_KEY, other_binary, sizeof other_binary);
    assert_true(holds(KEY, binary, sizeof binary));
    assert_true(holds(OTHER_KEY, other_binary, sizeof other_binary));

    qs_opencl_cache_write(KEY, other_binary, sizeof other_binary);
    assert_true(holds(KEY, other_binary, sizeof other_binary));
    assert_int_equal(count_matches("cache/*"), 2);
}

static uint64_t key_of(const char *first, const char *second) {
    return qs_opencl_cache_key(qs_opencl_cache_key(0, first), second);
}

static void test_keys_depend_on_every_part_and_its_place(void **state) {
    (void)state;
    const uint64_t key = key_of("ab", "c");
    assert_int_equal(key, key_of("ab", "c"));
    assert_int_not_equal(key, key_of("xb", "c"));
    assert_int_not_equal(key, key_of("ab", "x"));
    assert_int_not_equal(key, key_of("c", "ab"));
    assert_int_not_equal(key, key_of("a", "bc"));
}

static void test_refuses_a_file_of_another_key(void **state) {
    (void)state;
    store();
    assert_int_equal(rename(STORED_FILE, OTHER_FILE), 0);
    assert_missing(OTHER_KEY);
}

static void test_refuses_a_file_of_any_other_length(void **state) {
    (void)state;
    store();
    const off_t size = stored_size();
    for (off_t length = 0; length < 2 * size; length++) {
        store();
        assert_int_equal(truncate(STORED_FILE, length), 0);
        if (length == size)
            assert_true(holds(KEY, binary, sizeof binary));
        else
            assert_missing(KEY);
    }
}

static void flip_bit(long offset) {
    FILE *file = fopen(STORED_FILE, "r+b");
    assert_non_null(file);
    assert_int_equal(fseek(file, offset, SEEK_SET), 0);
    const int flipped = fgetc(file) ^ (1 << (offset % 8));
    assert_int_equal(fseek(file, offset, SEEK_SET), 0);
    assert_int_equal(fputc(flipped, file), flipped);
    assert_int_equal(fclose(file), 0);
}

static void test_refuses_a_change_to_any_byte_until_stored_again(void **state) {
    (void)state;
    store();
    for (long offset = 0; offset < stored_size(); offset++) {
        flip_bit(offset);
        assert_missing(KEY);
        store();
        assert_true(holds(KEY, binary, sizeof binary));
    }
}

static void test_takes_the_first_folder_that_is_set(void **state) {
    (void)state;
    setenv("QSHARD_CACHE_DIR", "own/deep/folder", 1);
    setenv("XDG_CACHE_HOME", "xdg", 1);
    setenv("HOME", "home", 1);
    store();
    assert_int_equal(count_matches("own/deep/folder/*.bin"), 1);
    assert_int_equal(count_matches("*"), 1);

    setenv("QSHARD_CACHE_DIR", "", 1);
    store();
    assert_int_equal(count_matches("xdg/qshard/*.bin"), 1);
    assert_int_equal(count_matches("*"), 2);

    unsetenv("XDG_CACHE_HOME");
    store();
    assert_int_equal(count_matches("home/.cache/qshard/*.bin"), 1);

    unsetenv("HOME");
    store();
    assert_missing(KEY);
}

/* Permissions would not stop root, so these obstacles are of other kinds. */
static void test_stores_nothing_where_it_cannot_write(void **state) {
    (void)state;
    store();
    setenv("QSHARD_CACHE_DIR", STORED_FILE "/below", 1);
    store();
    assert_missing(KEY);

    static char too_long[PATH_MAX + 1];
    memset(too_long, 'a', PATH_MAX);
    setenv("QSHARD_CACHE_DIR", too_long, 1);
    store();
    assert_missing(KEY);

    setenv("QSHARD_CACHE_DIR", "cache", 1);
    assert_int_equal(mkdir(OTHER_FILE, S_IRWXU), 0);
    qs_opencl_cache_write(OTHER_KEY, binary, sizeof binary);
    assert_missing(OTHER_KEY);
    assert_int_equal(count_matches("cache/*"), 2); /* no temporary file is left */
}

static void *store_and_read(void *misses) {
    for (int i = 0; i < 200; i++) {
        store();
        *(int *)misses += !holds(KEY, binary, sizeof binary);
    }
    return NULL;
}

static void test_readers_never_see_half_a_file(void **state) {
    (void)state;
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    int misses[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, store_and_read, &misses[i]), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(misses[i], 0);
    assert_int_equal(count_matches("cache/*"), 1);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(test_gives_back_what_each_key_stored_last),
        cmocka_unit_test(test_keys_depend_on_every_part_and_its_place),
        IN_FOLDER(test_refuses_a_file_of_another_key),
        IN_FOLDER(test_refuses_a_file_of_any_other_length),
        IN_FOLDER(test_refuses_a_change_to_any_byte_until_stored_again),
        IN_FOLDER(test_takes_the_first_folder_that_is_set),
        IN_FOLDER(test_stores_nothing_where_it_cannot_write),
        IN_FOLDER(test_readers_never_see_half_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
