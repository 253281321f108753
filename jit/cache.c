/* An entry is a file named by its key, holding an object and then a checksum of both. */
#include "cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <llvm-c/BitWriter.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SUFFIX ".kwo"

enum {
    DEFAULT_MEGABYTES = 256,
    LARGEST_ENTRY = 64 << 20,
    SECONDS_BETWEEN_TRIMS = 60
};

const char *kw_cache_open(kw_arena *arena)
{
    const char *own = getenv("KW_CACHE_DIR"), *xdg = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    char *folder = own && *own     ? kw_strdup(arena, own)
                   : xdg && *xdg   ? kw_format(arena, "%s/kernelwright/objects", xdg)
                   : home && *home ? kw_format(arena, "%s/.cache/kernelwright/objects", home)
                                   : NULL;
    if (!folder || strlen(folder) > PATH_MAX - 64)
        return NULL;
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(folder, 0777);
        *slash = '/';
    }
    mkdir(folder, 0700);
    return access(folder, R_OK | X_OK) ? NULL : folder;
}

static void entry_path(char path[PATH_MAX], const char *folder, const kw_cache_key *key)
{
    snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 SUFFIX, folder, key->words[0],
             key->words[1]);
}

static kw_cache_key key_of(const kw_module *module)
{
    const kw_target *target = module->target;
    const char *settings[] = {LLVM_VERSION_STRING, target->cpu, target->features, target->passes};
    uint64_t seed = 0;
    for (int i = 0; i < KW_COUNT(settings); i++)
        seed = XXH64(settings[i], strlen(settings[i]), seed);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module->module);
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode), seed);
    LLVMDisposeMemoryBuffer(bitcode);
    return (kw_cache_key){{hash.high64, hash.low64}};
}

bool kw_cache_find(const char *folder, const kw_module *module, kw_cache_key *out_key,
                   LLVMMemoryBufferRef *out_object)
{
    char path[PATH_MAX];
    *out_key = key_of(module);
    entry_path(path, folder, out_key);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat status;
    uint64_t checksum;
    bool plausible = !fstat(descriptor, &status) && status.st_size > (off_t)sizeof checksum &&
                     status.st_size <= LARGEST_ENTRY;
    char *content = plausible ? kw_heap_alloc((size_t)status.st_size) : NULL;
    bool found = content && read(descriptor, content, (size_t)status.st_size) == status.st_size;
    if (found) {
        size_t size = (size_t)status.st_size - sizeof checksum;
        checksum = XXH64(content, size, out_key->words[0]);
        found = !memcmp(content + size, &checksum, sizeof checksum);
        *out_object =
            found ? LLVMCreateMemoryBufferWithMemoryRangeCopy(content, size, "cached") : NULL;
        futimens(descriptor, NULL);
    }
    free(content);
    close(descriptor);
    return found;
}

void kw_cache_add(const char *folder, const kw_cache_key *key, LLVMMemoryBufferRef object)
{
    size_t size = LLVMGetBufferSize(object);
    uint64_t checksum = XXH64(LLVMGetBufferStart(object), size, key->words[0]);
    char path[PATH_MAX], *content = kw_heap_alloc(size + sizeof checksum);
    if (!content)
        return;
    memcpy(content, LLVMGetBufferStart(object), size);
    memcpy(content + size, &checksum, sizeof checksum);
    entry_path(path, folder, key);
    kw_write_file(path, (kw_bytes){content, size + sizeof checksum}, &(kw_diag){0});
    free(content);
}

typedef struct entry {
    const char *name;
    int64_t used, bytes;
} entry;

static int newer_first(const void *a, const void *b)
{
    int64_t x = ((const entry *)a)->used, y = ((const entry *)b)->used;
    return (x < y) - (x > y);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

/* Listing a full cache takes longer than a warm start, so it is done only now and then. */
static bool is_due(kw_arena *arena, const char *folder)
{
    const char *stamp = kw_format(arena, "%s/trimmed", folder);
    struct stat status;
    if (!stat(stamp, &status) && llabs(time(NULL) - status.st_mtime) < SECONDS_BETWEEN_TRIMS)
        return false;
    return kw_write_file(stamp, (kw_bytes){"", 0}, &(kw_diag){0});
}

void kw_cache_trim(kw_arena *arena, const char *folder)
{
    const char *setting = getenv("KW_CACHE_MEGABYTES");
    int64_t room =
        kw_min64(setting ? strtoll(setting, NULL, 10) : DEFAULT_MEGABYTES, INT32_MAX) * (1 << 20);
    DIR *listing = is_due(arena, folder) ? opendir(folder) : NULL;
    if (!listing)
        return;
    kw_arena_defer(arena, close_folder, listing);
    KW_VEC(entry) entries = {0};
    for (const struct dirent *file; (file = readdir(listing));) {
        struct stat status;
        if (strstr(file->d_name, SUFFIX) &&
            !fstatat(dirfd(listing), file->d_name, &status, AT_SYMLINK_NOFOLLOW))
            KW_PUSH(arena, entries,
                    (entry){kw_strdup(arena, file->d_name), status.st_mtime,
                            kw_round_up(status.st_size, 4096)});
    }
    if (entries.count)
        qsort(entries.items, (size_t)entries.count, sizeof(entry), newer_first);
    KW_EACH (e, entries) {
        room -= e->bytes;
        if (room < 0)
            unlinkat(dirfd(listing), e->name, 0);
    }
}
