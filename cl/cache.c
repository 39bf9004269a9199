#include "cl/cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file holds a checksum and then the binary. Drivers crash on damaged binaries, so none may reach
 * them. The checksum also covers the key, so a file that has been given another key's name is
 * refused. */
typedef uint64_t checksum;

/* 64-bit FNV-1a, continued from `state`. */
static uint64_t hash(uint64_t state, const void *data, size_t size) {
    const unsigned char *bytes = data;
    for (size_t i = 0; i < size; i++)
        state = (state ^ bytes[i]) * UINT64_C(0x100000001b3);
    return state;
}

static uint64_t extend(uint64_t key, const void *data, size_t size) {
    return hash(hash(UINT64_C(0xcbf29ce484222325), &key, sizeof key), data, size);
}

uint64_t qs_opencl_cache_key(uint64_t key, const char *text) {
    return extend(key, text, strlen(text));
}

/* Reads an environment variable. An empty one counts as unset, and in a set-user-ID program they
 * all do. */
static const char *read_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static bool find_path(uint64_t key, const char *suffix, char path[PATH_MAX]) {
    const char *root = read_variable("QSHARD_CACHE_DIR");
    const char *folder = "";
    if (!root) {
        root = read_variable("XDG_CACHE_HOME");
        folder = "/qshard";
    }
    if (!root) {
        root = read_variable("HOME");
        folder = "/.cache/qshard";
    }
    if (!root)
        return false;
    const int length =
        snprintf(path, PATH_MAX, "%s%s/opencl-%016" PRIx64 "%s", root, folder, key, suffix);
    return length > 0 && length < PATH_MAX;
}

static unsigned char *read_file(FILE *file, uint64_t key, size_t *size) {
    /* A binary is code that this process will run, so a file that another user owns is refused. */
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || status.st_uid != geteuid() ||
        status.st_size <= (off_t)sizeof(checksum))
        return NULL;

    const size_t length = (size_t)status.st_size - sizeof(checksum);
    unsigned char *binary = malloc(length);
    checksum sum = 0;
    if (!binary || fread(&sum, sizeof sum, 1, file) != 1 || fread(binary, length, 1, file) != 1 ||
        sum != extend(key, binary, length)) {
        free(binary);
        return NULL;
    }
    *size = length;
    return binary;
}

unsigned char *qs_opencl_cache_read(uint64_t key, size_t *size) {
    char path[PATH_MAX];
    FILE *file = find_path(key, ".bin", path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    unsigned char *binary = read_file(file, key, size);
    (void)fclose(file);
    return binary;
}

/* Errors are ignored here, because creating the file fails if its folder is missing. */
static void make_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool write_whole(int descriptor, const void *data, size_t size) {
    return write(descriptor, data, size) == (ssize_t)size;
}

void qs_opencl_cache_write(uint64_t key, const void *binary, size_t size) {
    char path[PATH_MAX];
    char temporary[PATH_MAX];
    if (!find_path(key, ".bin", path) || !find_path(key, ".XXXXXX", temporary))
        return;
    make_parents(temporary);
    const int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return;

    /* The rename is atomic, so readers see the whole file or none. If a power cut leaves part of a
     * file, the checksum catches that. */
    const checksum sum = extend(key, binary, size);
    const bool written =
        write_whole(descriptor, &sum, sizeof sum) && write_whole(descriptor, binary, size);
    if (close(descriptor) != 0 || !written || rename(temporary, path) != 0)
        (void)unlink(temporary);
}
