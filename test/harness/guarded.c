#include "harness/guarded.h"

#include "support/file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void unmap(void *object)
{
    const kw_bytes *mapping = object;
    munmap((void *)mapping->data, mapping->size);
}

void *kw_guarded_memory(kw_arena *arena, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
    char *start = mmap(NULL, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, usable, PROT_READ | PROT_WRITE))
        abort();
    kw_bytes mapping = {start, usable + 2 * page};
    kw_arena_defer(arena, unmap, KW_CLONE(arena, &mapping, 1));
    memset(start + page, 0xff, usable);
    return start + page + usable - size;
}
