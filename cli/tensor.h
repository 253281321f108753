/* Tensors as users give and see them: files, literals, random values and printed text. */
#ifndef KWC_TENSOR_H
#define KWC_TENSOR_H

#include "command.h"

/* A tensor that the user gave. */
typedef struct kwc_tensor {
    DLTensor tensor;
    const char *source;      /* its file or text, for messages */
    const char *name;        /* of the input that the user gave it for, or NULL */
    const char *stored_name; /* that its file has for it, or NULL */
    bool is_raw;             /* bytes, whose type and shape the model decides */
} kwc_tensor;

typedef KW_VEC(kwc_tensor) kwc_tensors;

kw_dtype kwc_element_type(const DLTensor *tensor);
const char *kwc_type_text(kw_arena *arena, const DLTensor *tensor);

/* Describes a tensor and checks its size, but gives it no data. */
bool kwc_describe(kwc_call *call, const char *source, kw_dtype type, const int64_t *shape, int rank,
                  DLTensor *out_tensor);

/* Gives a described tensor zeroed data. */
void kwc_allocate(kwc_call *call, DLTensor *tensor);
size_t kwc_byte_size(const DLTensor *tensor);

/* A copy with another element type. */
DLTensor kwc_convert(kwc_call *call, const DLTensor *tensor, kw_dtype type);

/* Gives a tensor the type bf16 if it holds that as NumPy can: as bits in u16, or exactly in f32. */
void kwc_restore_bf16(kwc_call *call, DLTensor *tensor);

bool kwc_is_npy(kw_bytes content);
bool kwc_read_npy(kwc_call *call, const char *path, kw_bytes content, DLTensor *out_tensor);

/* NumPy has no bf16, so that is written as f32. */
bool kwc_write_npy(kwc_call *call, const char *path, const DLTensor *tensor);

/* Whether text starts as a literal does, with a type and an equals sign. */
bool kwc_is_literal(const char *text);
bool kwc_parse_literal(kwc_call *call, const char *text, DLTensor *out_tensor);

bool kwc_read_tensor(kwc_call *call, const char *path, kwc_tensor *out_tensor);

/* Reads PREFIX_0, PREFIX_1 and so on, as .pb or .npy, from a folder. */
bool kwc_read_numbered(kwc_call *call, const char *folder, const char *prefix,
                       kwc_tensors *out_tensors);

/* Floats lie in [-1, 1); 8- and 16-bit integers span their range; wider ones are 0 or 1. */
void kwc_fill_random(DLTensor *tensor, uint64_t seed);

/* Text that reads back as this element. */
const char *kwc_element_text(kw_arena *arena, const DLTensor *tensor, int64_t index);

/* Negative where the user gives none. */
bool kwc_given_tolerance(kwc_call *call, kw_tolerances *out_tolerance);

/* How a tensor differs from the expected one, or NULL if it does not. NaN equals NaN. */
const char *kwc_compare(kw_arena *arena, const DLTensor *actual, const DLTensor *expected,
                        kw_tolerances tolerance);

#endif
