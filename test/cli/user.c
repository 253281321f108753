#include "cli/user.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

kw_arena *arena;
static char folder[] = KW_BINARY_DIR "/cli-test-XXXXXX";

void enter_folder(void)
{
    arena = kw_arena_create();
    cr_assert(arena && mkdtemp(folder) && !chdir(folder));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void leave_folder(void)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    kw_arena_destroy(arena);
}

void write_bytes(const char *path, kw_bytes content)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(kw_strndup(arena, path, (size_t)(slash - path)), 0777);
    kw_diag diag = {0};
    cr_assert(kw_write_file(path, content, &diag), "%s", diag.message);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, (kw_bytes){text, strlen(text)});
}

kw_bytes read_bytes(const char *path)
{
    kw_bytes content;
    kw_diag diag = {0};
    cr_assert(kw_map_file(arena, path, &content, &diag), "%s", diag.message);
    return (kw_bytes){kw_copy(arena, content.data, content.size, 1), content.size};
}

static const char *read_text(const char *path)
{
    kw_bytes content = read_bytes(path);
    return kw_strndup(arena, content.data, content.size);
}

outcome run_kwc(const char *output_path, const char *const *arguments)
{
    KW_VEC(char *) words = {0};
    kw_text command = {.arena = arena};
    KW_PUSH(arena, words, KW_BINARY_DIR "/bin/kwc");
    for (; *arguments; arguments++) {
        KW_PUSH(arena, words, kw_strdup(arena, *arguments));
        kw_print(&command, " %s", *arguments);
    }
    KW_PUSH(arena, words, NULL);
    posix_spawn_file_actions_t actions;
    int flags = O_WRONLY | O_CREAT | O_TRUNC, status;
    pid_t child;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, output_path ? output_path : ".out", flags, 0666);
    posix_spawn_file_actions_addopen(&actions, 2, ".err", flags, 0666);
    cr_assert_eq(posix_spawn(&child, words.items[0], &actions, NULL, words.items, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert_eq(waitpid(child, &status, 0), child);
    return (outcome){kw_text_string(&command),
                     WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                     output_path ? "" : read_text(".out"), read_text(".err")};
}

static void expect_outcome(outcome result, int status, bool is_tidy, const char *text,
                           const char *const *texts)
{
    while (*texts && (text = strstr(text, *texts)))
        text += strlen(*texts++);
    cr_expect(result.status == status && is_tidy && !*texts,
              "kwc%s\nwanted status %d and '%s'; got status %d\noutput: %s\nerrors: %s",
              result.command, status, *texts ? *texts : "", result.status, result.output,
              result.errors);
}

void expect_printed(outcome result, int status, const char *const *texts)
{
    expect_outcome(result, status, !*result.errors, result.output, texts);
}

void expect_refused(outcome result, int status, const char *const *texts)
{
    bool is_one_message = !strncmp(result.errors, "kwc: ", 5) && !strstr(result.errors, "\nkwc: ");
    expect_outcome(result, status, is_one_message && !*result.output, result.errors, texts);
}
