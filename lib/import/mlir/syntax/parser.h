/* How a dialect reads the custom syntax of its operations into generic form.
 *
 * The reader has taken the results' names and the operation's name; a row of the dialect's table
 * takes the rest, but for a trailing loc(...), and adds operands, attributes, result types and
 * regions to the operation being read. Values carry their types, so operands' types may be read
 * and dropped. An error does not return. White space and comments are skipped everywhere. */
#ifndef KW_IMPORT_MLIR_SYNTAX_PARSER_H
#define KW_IMPORT_MLIR_SYNTAX_PARSER_H

#include "import/mlir/syntax/syntax.h"

typedef struct kw_mlir_parser kw_mlir_parser;

/* A format is a list of items with spaces between them:
 *
 *   %            an operand
 *   %*           any number of operands, with commas
 *   $name        any attribute
 *   $name:word   a keyword or string, kept as a string
 *   $name:int    an integer, with no type after it
 *   $name:list   [1, %a, 2] or the same in ( ): a list, with KW_MLIR_DYNAMIC for each operand
 *   $name:unit   nothing; sets a unit attribute
 *   $name:value  an attribute with a type, which is also a result's
 *   attrs        a dictionary of attributes, if there is one, also as <{...}> or `attributes {...}`
 *   type         a type, which is dropped;  types: one or more, with commas
 *   result       a result's type;  results: one or more with commas, or any number in ( )
 *   signature    (operand types) -> result types
 *   result=N     nothing; a result of operand N's type (negative: from the last)
 *   result=TYPE  nothing; a result of that type, such as result=index
 *   region       a region, whose first block names its own arguments
 *   segments     nothing; sets operandSegmentSizes from the %, %* and :list items so far
 *   [? ... ?]    present if its first item (a literal, %, %*, region or $name) is; may nest
 *
 * Anything else is literal, as is an item in `backquotes`. For example, tensor.extract is
 * "% [ %* ] attrs : type" followed by a function that adds the result. */
typedef struct kw_mlir_syntax {
    /* Names with spaces between them. One that ends in * is a prefix, and yields to whole names
     * and to longer prefixes. */
    const char *names;
    const char *format;                    /* may be NULL */
    void (*parse)(kw_mlir_parser *parser); /* runs after the format; may be NULL */
} kw_mlir_syntax;

/* The dialects' tables. Each ends with a row of zeros, and is listed in dialects.c. */
extern const kw_mlir_syntax kw_mlir_builtin_syntax[], kw_mlir_tosa_syntax[], kw_mlir_torch_syntax[],
    kw_mlir_scalar_syntax[], kw_mlir_shaped_syntax[], kw_mlir_structured_syntax[];

/* Tokens: punctuation, or a whole keyword. Peeking at "%", "@", "#", "^" or "\"" tells what kind
 * of thing comes next. */
bool kw_mlir_peek(kw_mlir_parser *parser, const char *token);
bool kw_mlir_accept(kw_mlir_parser *parser, const char *token);
void kw_mlir_expect(kw_mlir_parser *parser, const char *token);
_Noreturn void kw_mlir_syntax_error(kw_mlir_parser *parser, const char *format, ...) KW_PRINTF(2);

/* Whether a use of a value comes next, rather than the results of the next operation. */
bool kw_mlir_peek_operand(kw_mlir_parser *parser);

/* These read something and return it. */
const char *kw_mlir_parse_keyword(kw_mlir_parser *parser);
int64_t kw_mlir_parse_integer(kw_mlir_parser *parser);
const kw_mlir_type *kw_mlir_parse_type(kw_mlir_parser *parser);
const kw_mlir_attribute *kw_mlir_parse_attribute(kw_mlir_parser *parser);
/* dense<...> or dense_resource<...>; its type follows it only if none is `implied`. */
const kw_mlir_attribute *kw_mlir_parse_elements(kw_mlir_parser *p, const kw_mlir_type *implied);
kw_mlir_value *kw_mlir_parse_value(kw_mlir_parser *parser);
const kw_mlir_attribute *kw_mlir_parse_map(kw_mlir_parser *p); /* (d0)[s0] -> (...) */
/* The map of `[%i + 1, symbol(%n)]`, or of one such expression. Its values become operands. */
const kw_mlir_attribute *kw_mlir_parse_value_map(kw_mlir_parser *p);

/* These read something and add it to the operation. */
void kw_mlir_parse_format(kw_mlir_parser *parser, const char *format);
int kw_mlir_parse_operands(kw_mlir_parser *parser); /* as %*; returns how many */

/* Reads `%name`, which becomes the next argument of the next region. Returns its number there. With
 * a NULL type, `: type` is read too if it follows; otherwise set the type before the region. */
int kw_mlir_parse_argument(kw_mlir_parser *parser, const kw_mlir_type *type);
void kw_mlir_set_argument_type(kw_mlir_parser *parser, int argument, const kw_mlir_type *type);

/* Reads `(%argument = %operand, ...)`, if that follows, for the next region. */
void kw_mlir_parse_assignments(kw_mlir_parser *p);

/* Reads `{ ... }`, which has at least one block. No implicit terminator is added. */
void kw_mlir_parse_region(kw_mlir_parser *parser);

/* The operation so far. */
const char *kw_mlir_current_name(const kw_mlir_parser *parser);
int kw_mlir_operands_so_far(const kw_mlir_parser *parser);
int kw_mlir_results_named(const kw_mlir_parser *parser); /* before the `=` */
kw_mlir_value *kw_mlir_operand_so_far(kw_mlir_parser *parser,
                                      int index); /* negative: from the last */
const kw_mlir_attribute *kw_mlir_attribute_so_far(const kw_mlir_parser *parser, const char *name);

void kw_mlir_rename(kw_mlir_parser *parser, const char *name);
void kw_mlir_add_operand(kw_mlir_parser *parser, kw_mlir_value *value);
void kw_mlir_add_result(kw_mlir_parser *parser, const kw_mlir_type *type);
/* Replaces an attribute of the same name. */
void kw_mlir_add_attribute(kw_mlir_parser *parser, const char *name,
                           const kw_mlir_attribute *value);

/* Making types and attributes. */
kw_arena *kw_mlir_arena(const kw_mlir_parser *parser); /* the tree's */
const kw_mlir_type *kw_mlir_make_type(kw_mlir_parser *parser, const char *text);
/* `shaped` with another element type; `element` itself if `shaped` is a scalar. */
const kw_mlir_type *kw_mlir_make_like(kw_mlir_parser *parser, const kw_mlir_type *shaped,
                                      const kw_mlir_type *element);
const kw_mlir_attribute *kw_mlir_make_integer(kw_mlir_parser *parser, int64_t value);
const kw_mlir_attribute *kw_mlir_make_integers(kw_mlir_parser *parser, const int64_t *values,
                                               int count);
const kw_mlir_attribute *kw_mlir_make_string(kw_mlir_parser *parser, const char *text);
const kw_mlir_attribute *kw_mlir_make_type_attribute(kw_mlir_parser *parser,
                                                     const kw_mlir_type *type);
const kw_mlir_attribute *kw_mlir_make_list(kw_mlir_parser *parser,
                                           const kw_mlir_attribute *const *items, int count);

#endif
