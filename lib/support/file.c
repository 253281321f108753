#include "support/file.h"

#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct mapping {
    int descriptor;
    void *address;
    size_t size;
} mapping;

static void close_descriptor(mapping *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

static void release(void *object)
{
    mapping *file = object;
    close_descriptor(file);
    if (file->address)
        munmap(file->address, file->size);
}

static bool read_stream(kw_arena *arena, int descriptor, kw_bytes *out_content)
{
    kw_text text = {.arena = arena};
    char chunk[4096];
    for (ssize_t got; (got = read(descriptor, chunk, sizeof chunk)) != 0;) {
        if (got < 0 && errno != EINTR)
            return false;
        kw_text_append(&text, chunk, (size_t)kw_max64(got, 0));
    }
    *out_content = (kw_bytes){kw_text_string(&text), text.size};
    return true;
}

static bool read_descriptor(kw_arena *arena, mapping *file, kw_bytes *out_content)
{
    struct stat status;
    if (fstat(file->descriptor, &status))
        return false;
    if (S_ISCHR(status.st_mode)) {
        errno = ENODEV;
        return false;
    }
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return read_stream(arena, file->descriptor, out_content);
    void *address = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
    if (address == MAP_FAILED)
        return false;
    file->address = address;
    file->size = (size_t)status.st_size;
    *out_content = (kw_bytes){address, file->size};
    return true;
}

bool kw_map_file(kw_arena *arena, const char *path, kw_bytes *out_content, kw_diag *diag)
{
    mapping *file = KW_NEW(arena, mapping);
    file->descriptor = -1;
    kw_arena_defer(arena, release, file);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = file->descriptor >= 0 && read_descriptor(arena, file, out_content);
    int cause = errno;
    close_descriptor(file);
    return ok || kw_fail(diag, KW_NOT_FOUND, path, "cannot read the file: %s", strerror(cause));
}

static bool write_all(int descriptor, kw_bytes content)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t wrote = write(descriptor, (const char *)content.data + done, content.size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += (size_t)kw_max64(wrote, 0);
    }
    return true;
}

static bool write_and_close(const char *path, int flags, kw_bytes content)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, 0666);
    if (descriptor < 0)
        return false;
    bool ok = write_all(descriptor, content);
    return !close(descriptor) && ok;
}

static bool replace(const char *path, kw_bytes content)
{
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s.%d.tmp", path, (int)gettid());
    if (write_and_close(draft, O_CREAT | O_TRUNC, content) && !rename(draft, path))
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

bool kw_write_file(const char *path, kw_bytes content, kw_diag *diag)
{
    struct stat status;
    bool ok;
    if (!strcmp(path, "-"))
        ok = write_all(STDOUT_FILENO, content);
    else if (!stat(path, &status) && !S_ISREG(status.st_mode))
        ok = write_and_close(path, 0, content); /* a device or a pipe must not be renamed over */
    else
        ok = replace(path, content);
    return ok || kw_fail(diag, KW_SYSTEM_ERROR, path, "cannot write the file: %s", strerror(errno));
}

const char *kw_folder_of(kw_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : kw_strndup(arena, path, (size_t)(slash - path));
}
