/* Holding a file to the limits before it is parsed, in one pass over its tokens that takes no
 * memory and is many times faster. What it misses, or cannot follow, the parser and count.c find.
 */
#include "import/mlir/state.h"
#include "import/mlir/syntax/scan.h"

enum {
    REGION = 1 /* stands for the closer of a region, among those of brackets */
};

typedef struct skimmer {
    const kw_mlir_file *file;
    kw_diag *diag;
    const char *end;
    /* What is open, and how many brackets were before it. The first is the file, as a region. */
    struct level {
        char closer;
        int brackets;
    } levels[2 * KW_MLIR_MAX_BRACKETS];
    int depth, brackets, regions;
    int functions, function_regions; /* so far; those that are around the latest */
    int operations;                  /* of the latest function */
    const char *high_type;           /* the first of too high a rank */
    int high_rank;
} skimmer;

/* These return false to end the pass, with or without an error. */

static bool open_bracket(skimmer *s, const char *at)
{
    char outer = s->levels[s->depth].closer;
    bool is_region =
        *at == '{' && (outer == REGION || outer == ')') && !kw_mlir_opens_dictionary(at, s->end);
    if (!is_region && s->brackets == KW_MLIR_MAX_BRACKETS)
        return kw_mlir_fail(s->file, at, s->diag, KW_INVALID_MODEL,
                            "brackets nest more than %d deep", KW_MLIR_MAX_BRACKETS);
    if (++s->depth == KW_COUNT(s->levels))
        return false;
    int closer = is_region ? REGION : *at == '(' ? ')' : *at + 2;
    s->levels[s->depth] = (struct level){(char)closer, s->brackets};
    s->brackets = is_region ? 0 : s->brackets + 1;
    s->regions += is_region;
    return true;
}

static bool close_bracket(skimmer *s, char c)
{
    struct level open = s->levels[s->depth];
    if (!s->depth || c != (open.closer == REGION ? '}' : open.closer))
        return c == '>';
    s->depth--;
    s->brackets = open.brackets;
    s->regions -= open.closer == REGION;
    return true;
}

static bool count_operation(skimmer *s, kw_mlir_span name)
{
    if (s->regions > KW_MLIR_MAX_REGIONS)
        return kw_mlir_fail(s->file, name.start, s->diag, KW_INVALID_MODEL,
                            "regions nest more than %d deep", KW_MLIR_MAX_REGIONS);
    if (kw_mlir_span_ends(name, "func")) {
        s->functions++;
        s->function_regions = s->regions;
        s->operations = 0;
    }
    s->operations += s->functions && s->regions > s->function_regions;
    return s->operations <= KW_MAX_NODES ||
           kw_mlir_fail(s->file, name.start, s->diag, KW_UNSUPPORTED,
                        "the function exceeds the limit of %d operations", KW_MAX_NODES);
}

/* Counts the sizes of tensor<1x?x...> and of !torch.vtensor<[1,?],...>. */
static void note_rank(skimmer *s, kw_mlir_span word)
{
    if (s->high_type || !(kw_mlir_span_ends(word, "tensor") || kw_mlir_span_is(word, "memref")))
        return;
    const char *at = word.end + 1;
    int rank = kw_mlir_starts(at, s->end, "[");
    for (at += rank; at < s->end && rank < INT32_MAX; at++) {
        if (*at == 'x' || *at == ',')
            rank++;
        else if (*at != '?' && *at != ' ' && !kw_mlir_is_digit(*at))
            break;
    }
    if (rank > KW_MAX_RANK) {
        s->high_type = word.start;
        s->high_rank = rank;
    }
}

/* Directly in a region, a word names an operation if it has a dialect or follows an equals sign. */
static bool take_word(skimmer *s, kw_mlir_span word, char previous)
{
    if (kw_mlir_starts(word.end, s->end, "<")) {
        note_rank(s, word);
        return true;
    }
    bool names_operation = s->levels[s->depth].closer == REGION && !strchr("%@#!^", previous) &&
                           (previous == '=' || kw_mlir_span_is(word, "func") ||
                            memchr(word.start, '.', (size_t)(word.end - word.start)));
    return !names_operation || count_operation(s, word);
}

/* In generic form an operation's name is a string before its operands. */
static bool take_string(skimmer *s, kw_mlir_span string, char previous)
{
    bool names_operation = s->levels[s->depth].closer == REGION && previous != '@' &&
                           kw_mlir_starts(string.end, s->end, "(");
    return !names_operation || count_operation(s, (kw_mlir_span){string.start, string.end - 1});
}

/* Returns the end of the token at `at`, or NULL to end the pass. */
static const char *take_token(skimmer *s, const char *at, const char *previous)
{
    kw_mlir_span token = {at, at + 1};
    bool goes_on = true;
    if (kw_mlir_is_word_part(*at)) {
        while (token.end < s->end && kw_mlir_is_word_part(*token.end))
            token.end++;
        goes_on = !kw_mlir_is_letter(*at) || take_word(s, token, *previous);
    } else if (*at == '"') {
        token.end = kw_mlir_scan_string(at, s->end);
        goes_on = token.end && (kw_mlir_starts(previous, s->end, "torch.operator") ||
                                take_string(s, token, *previous));
    } else if (kw_mlir_starts(at, s->end, "->") || kw_mlir_starts(at, s->end, "<=")) {
        token.end++;
    } else if (*at == '(' || *at == '[' || *at == '{' || *at == '<') {
        goes_on = open_bracket(s, at);
    } else if (*at == ')' || *at == ']' || *at == '}' || *at == '>') {
        goes_on = close_bracket(s, *at);
    }
    return goes_on ? token.end : NULL;
}

bool kw_mlir_skim(const kw_mlir_file *file, kw_diag *diag)
{
    skimmer s = {file, diag, file->text + file->size, .levels[0].closer = REGION};
    const char *at = file->text;
    for (const char *previous = at, *start; at && (start = kw_mlir_scan_blank(at, s.end)) < s.end;
         previous = start)
        at = take_token(&s, start, previous);
    /* Of several functions, the one with that type may not be used. */
    if (at && s.high_type && s.functions == 1)
        kw_mlir_fail(file, s.high_type, diag, KW_UNSUPPORTED, "rank %d exceeds the limit of %d",
                     s.high_rank, KW_MAX_RANK);
    return diag->status == KW_OK;
}
