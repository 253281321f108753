/* The parser's state, shared by the files of this folder. */
#ifndef KW_IMPORT_MLIR_SYNTAX_READER_H
#define KW_IMPORT_MLIR_SYNTAX_READER_H

#include "import/mlir/syntax/parser.h"
#include "import/mlir/syntax/scan.h"
#include "support/map.h"

#include <setjmp.h>

typedef KW_VEC(kw_mlir_entry) kw_mlir_entries;

/* The name of results, or of a block's argument, that are not made yet. */
typedef struct kw_mlir_pending {
    const char *name;
    int count;
    const kw_mlir_type *type;
} kw_mlir_pending;

/* The operation being read. One for each depth is used again and again. */
typedef struct kw_mlir_draft {
    const char *name, *at;
    bool is_generic, is_opaque;
    int results_named;
    KW_VEC(kw_mlir_pending) names, arguments;
    KW_VEC(kw_mlir_value *) operands;
    KW_VEC(const kw_mlir_type *) results;
    KW_VEC(kw_mlir_region) regions;
    KW_VEC(int64_t) segments;
    kw_mlir_entries attributes;
    kw_mlir_details details;
} kw_mlir_draft;

/* The names in sight: a stack, and a hash table of positions in it, counted from 1. */
typedef struct kw_mlir_scope {
    char **bindings;
    uint32_t *slots;
    uint32_t count, slot_count;
    uint32_t visible, local; /* the first of the function, and of the region */
} kw_mlir_scope;

struct kw_mlir_parser {
    kw_mlir_file *file;
    kw_arena *scratch; /* lasts until the file is read */
    kw_diag *diag;     /* NULL while errors are ignored */
    jmp_buf *escape;
    const char *at, *end;
    const char *split, *after_split; /* the last `// -----` seen, and the token after it */
    bool keeps_mentions;

    int brackets, deepest; /* now, and the most since an alias's definition began */
    size_t expanded;       /* the text that aliases used in that definition stand for */
    int depth;             /* of regions */
    kw_mlir_draft drafts[KW_MLIR_MAX_REGIONS + 1];
    kw_mlir_scope scope;
    kw_map types, aliases, resources, spellings;
    const kw_mlir_type *i1, *i32, *i64, *f64;
    const kw_mlir_attribute *unit, *no_attributes;

    /* Stacks on which nested lists collect their items. */
    KW_VEC(const void *) pointers;
    KW_VEC(int64_t) integers;
    kw_mlir_entries entries;
    kw_text text, word;

    char *free;
    size_t room;
    struct kw_mlir_shared *shared;
};

static inline kw_mlir_draft *kw_mlir_current(kw_mlir_parser *p)
{
    return &p->drafts[p->depth];
}

/* lexer.c */

/* Skips to the next token and returns its first character, or 0 at the end. */
char kw_mlir_next(kw_mlir_parser *p);
_Noreturn void kw_mlir_error_at(kw_mlir_parser *p, const char *at, const char *format, ...)
    KW_PRINTF(3);
_Noreturn void kw_mlir_expected(kw_mlir_parser *p, const char *what);
bool kw_mlir_peek_span(kw_mlir_parser *p, kw_mlir_span token);
kw_mlir_span kw_mlir_peek_word(kw_mlir_parser *p);
/* Brackets, whose depth is limited. */
void kw_mlir_open(kw_mlir_parser *p, const char *bracket);
void kw_mlir_close(kw_mlir_parser *p, const char *bracket);
/* For `for (open; kw_mlir_more(p, "]", n); n++)`: takes the comma, or closes the list. */
bool kw_mlir_more(kw_mlir_parser *p, const char *closer, int count);
/* Skips a bracket and all that it holds. Returns what it holds. */
kw_mlir_span kw_mlir_skip_group(kw_mlir_parser *p);
/* Skips loc(...) and returns where it starts, or NULL if there is none. */
const char *kw_mlir_skip_location(kw_mlir_parser *p);
const kw_mlir_attribute *kw_mlir_parse_string(kw_mlir_parser *p);
const char *kw_mlir_parse_key(kw_mlir_parser *p); /* a keyword or a string */
/* Runs `parse`. After an error, forgets it, goes back and returns false. It reads no region. */
bool kw_mlir_try(kw_mlir_parser *p, void (*parse)(kw_mlir_parser *));

/* make.c */

/* Zeroed memory of the tree, more tightly packed than the arena's. */
void *kw_mlir_allocate(kw_mlir_parser *p, size_t size);
/* A constant copy, which recent equal copies share. */
const void *kw_mlir_share(kw_mlir_parser *p, const void *bytes, size_t size);
const char *kw_mlir_share_span(kw_mlir_parser *p, kw_mlir_span span);
const kw_mlir_attribute *kw_mlir_make(kw_mlir_parser *p, kw_mlir_attribute attribute);
const kw_mlir_attribute *kw_mlir_make_array(kw_mlir_parser *p, const kw_mlir_type *type,
                                            const int64_t *values, int count);
/* A list of the pointers from `base` on, which are popped. */
const kw_mlir_attribute *kw_mlir_pop_list(kw_mlir_parser *p, int base, const kw_mlir_type *type);
/* The same for entries, which are sorted; of two with one name, the later stays. */
const kw_mlir_attribute *kw_mlir_pop_dictionary(kw_mlir_parser *p, kw_mlir_entries *entries,
                                                int base);

/* types.c */

/* The function type of the pointers from `base` on, which are popped. */
const kw_mlir_type *kw_mlir_pop_function(kw_mlir_parser *p, int base, int input_count);
/* Reads a function type and pushes its members. Returns the number of inputs. */
int kw_mlir_push_signature(kw_mlir_parser *p);
bool kw_mlir_peek_type(kw_mlir_parser *p);
int64_t kw_mlir_parse_dimension(kw_mlir_parser *p);

/* attributes.c, dense.c */

const kw_mlir_attribute *kw_mlir_parse_dictionary(kw_mlir_parser *p);
/* name<body>, or #name<body> if the name has a dot. */
const kw_mlir_attribute *kw_mlir_make_other(kw_mlir_parser *p, const char *name, const char *body);
const kw_mlir_attribute *kw_mlir_parse_symbol(kw_mlir_parser *p);
void kw_mlir_parse_resources(kw_mlir_parser *p);
void kw_mlir_print_dense(kw_text *text, const kw_mlir_attribute *attribute);

/* alias.c */

void kw_mlir_parse_alias(kw_mlir_parser *p);
/* The type of `!name` or the attribute of `#name`, or NULL. */
const void *kw_mlir_use_alias(kw_mlir_parser *p, kw_mlir_span name);

/* scope.c */

void kw_mlir_start_scope(kw_mlir_parser *p);
/* Binds the name at `name` to `count` values, of which `value` is the first. */
void kw_mlir_define(kw_mlir_parser *p, const char *name, kw_mlir_value *value, int count);
/* Forgets the names of the region. */
void kw_mlir_leave_scope(kw_mlir_parser *p);
/* Reads a use, and returns NULL if the name is not defined. */
kw_mlir_value *kw_mlir_parse_mention(kw_mlir_parser *p);

/* operation.c, format.c, dialects.c, opaque.c */

void kw_mlir_parse_operation(kw_mlir_parser *p, kw_mlir_block *block);
kw_mlir_draft *kw_mlir_start_operation(kw_mlir_parser *p);
kw_mlir_op *kw_mlir_finish_operation(kw_mlir_parser *p);
void kw_mlir_add_attributes(kw_mlir_parser *p, const kw_mlir_attribute *dictionary);
/* Reads a function type, checks the operands from `first` on against it, and adds its results. */
void kw_mlir_parse_signature(kw_mlir_parser *p, int first);
/* Reads `: type, ...` if there are operands, and checks them. */
void kw_mlir_parse_operand_types(kw_mlir_parser *p);
/* func.func for `func`, and the like; else the name itself. */
const char *kw_mlir_modern_name(const char *name);
/* The row that reads an operation, or NULL. */
const kw_mlir_syntax *kw_mlir_find_syntax(kw_mlir_parser *p, const char *name);
void kw_mlir_parse_opaque(kw_mlir_parser *p);

/* torch.c */

/* Makes Torch's tensors and numbers the built-in types that they behave like. */
void kw_mlir_describe_torch(kw_mlir_parser *p, const char *body, kw_mlir_type *type);
/* Gives a torch.operator the name of the operator that it stands for. */
void kw_mlir_name_torch_operator(kw_mlir_parser *p);

/* location.c */

void kw_mlir_vfail(const kw_mlir_file *file, const char *at, kw_diag *diag, kw_status status,
                   const char *format, va_list arguments);
struct kw_mlir_lines *kw_mlir_create_lines(kw_arena *arena);

#endif
