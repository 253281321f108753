/* Printing one JSON value, piece by piece. */
#ifndef KWC_JSON_H
#define KWC_JSON_H

#include "command.h"

/* Zero is the start. In each function `key` is NULL outside an object. */
typedef struct kwc_json {
    kw_text *page; /* if set, it goes there, fit for a <script>, and not to standard output */
    int depth;
    bool needs_comma;
} kwc_json;

/* `bracket` is one of "{[" to open and "}]" to close. */
void kwc_json_open(kwc_json *json, const char *key, char bracket);
void kwc_json_close(kwc_json *json, char bracket);

/* NULL prints as null. Bytes that are not UTF-8 become U+FFFD. */
void kwc_json_text(kwc_json *json, const char *key, const char *text);
void kwc_json_texts(kwc_json *json, const char *key, const char *const *texts, int count);

/* What is not finite prints as null. */
void kwc_json_number(kwc_json *json, const char *key, double number);

/* Text that is JSON already. */
void kwc_json_raw(kwc_json *json, const char *key, const char *text);

/* The members "dtype" and "shape". A symbolic size is null. */
void kwc_json_type(kwc_json *json, const DLTensor *tensor);

#endif
