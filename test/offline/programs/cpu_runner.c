/* Calls any object named "model", and exits with its status. Each argument is one parameter:
 *
 *     123           a dimension
 *     <FILE         an input
 *     >SIZE:FILE    an output or its shape
 *     =             the previous parameter again
 *     @FILE         weights, with their size
 *     short         not a parameter: the workspace is a byte too small
 *
 * Memory ends at a page that cannot be touched. Every parameter is passed as a word, and the
 * calling conventions that we have ignore those beyond the last. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FOUR(w, i) w[i], w[(i) + 1], w[(i) + 2], w[(i) + 3]
#define ALL(w) FOUR(w, 0), FOUR(w, 4), FOUR(w, 8), FOUR(w, 12)
#define FOUR_WORDS intptr_t, intptr_t, intptr_t, intptr_t

int model_run(FOUR_WORDS, FOUR_WORDS, FOUR_WORDS, FOUR_WORDS);
size_t model_workspace_size(FOUR_WORDS, FOUR_WORDS, FOUR_WORDS, FOUR_WORDS);

static char *guarded(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), usable = (size + page - 1) / page * page;
    char *start = mmap(NULL, usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start, usable, PROT_READ | PROT_WRITE))
        exit(100);
    memset(start, 0xff, usable);
    return start + usable - size;
}

static char *read_file(const char *path, intptr_t *out_size)
{
    int file = open(path, O_RDONLY);
    *out_size = lseek(file, 0, SEEK_END);
    char *content = guarded((size_t)*out_size);
    if (pread(file, content, (size_t)*out_size, 0) != *out_size)
        exit(100);
    return content;
}

int main(int count, char **arguments)
{
    intptr_t words[16] = {0}, size, missing = 0;
    char *outputs[16] = {0};
    int used = 0;
    for (int i = 1; i < count; i++) {
        const char *text = arguments[i];
        if (*text == 's') {
            missing = 1;
            continue;
        }
        if (*text == '>')
            outputs[i] = guarded(strtoul(text + 1, NULL, 10));
        words[used] = *text == '<' || *text == '@' ? (intptr_t)read_file(text + 1, &size)
                      : *text == '>'               ? (intptr_t)outputs[i]
                      : *text == '='               ? words[used - 1]
                                                   : strtol(text, NULL, 10);
        used++;
        if (*text == '@')
            words[used++] = size;
    }
    size = (intptr_t)model_workspace_size(ALL(words)) - missing;
    words[used] = (intptr_t)guarded((size_t)size + 1) + 1;
    words[used + 1] = size;
    int status = model_run(ALL(words));
    for (int i = 1; i < count; i++) {
        FILE *file = outputs[i] ? fopen(strchr(arguments[i], ':') + 1, "wb") : NULL;
        if (file) {
            fwrite(outputs[i], 1, strtoul(arguments[i] + 1, NULL, 10), file);
            fclose(file);
        }
    }
    return status;
}
