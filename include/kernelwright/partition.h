/* Outlining the kernels of MLIR text, as `kwc partition` does. */
#ifndef KERNELWRIGHT_PARTITION_H
#define KERNELWRIGHT_PARTITION_H

#include <kernelwright/status.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Settings, and the text of the last result. One thread uses it at a time. */
typedef struct kw_partitioner kw_partitioner;

/* An operation that a predicate is asked about. It and its texts are valid during that call. */
typedef struct kw_operation kw_operation;

typedef enum kw_partition_role {
    KW_PARTITION_ANCHOR = 0,  /* starts a kernel */
    KW_PARTITION_LEADING = 1, /* is copied into a kernel that uses it; constants are asked too */
    KW_PARTITION_TRAILING = 2 /* moves into the kernel whose result it uses */
} kw_partition_role;

/* Whether the operation plays the role. `by_default` is what the options would decide. A predicate
 * may be asked more than once about an operation, and must not use the partitioner. */
typedef bool (*kw_partition_predicate)(const kw_operation *operation, bool by_default, void *state);

KW_API kw_status kw_partitioner_create(kw_partitioner **out_partitioner);
KW_API void kw_partitioner_destroy(kw_partitioner *partitioner);

/* Sets an option by the name and value of its flag: ("anchor-ops", "tosa.conv2d,tosa.matmul"),
 * ("partition-tag", "kernel"), ("trailing-only", "true"), ("split-input-file", "true"). */
KW_API kw_status kw_partitioner_set(kw_partitioner *partitioner, const char *name,
                                    const char *value);

/* A NULL predicate restores the default. */
KW_API kw_status kw_partitioner_set_predicate(kw_partitioner *partitioner, kw_partition_role role,
                                              kw_partition_predicate predicate, void *state);

/* Partitions a file, or text in memory. The result is terminated, and belongs to the partitioner
 * until its next run ends. */
KW_API kw_status kw_partitioner_run(kw_partitioner *partitioner, const char *path,
                                    const char **out_text);
KW_API kw_status kw_partitioner_run_memory(kw_partitioner *partitioner, const char *text,
                                           size_t size, const char **out_text);

/* "tosa.add" */
KW_API const char *kw_operation_name(const kw_operation *operation);

/* MLIR's text for a type or an attribute, or NULL if the operation has no such one. */
KW_API const char *kw_operation_operand_type(const kw_operation *operation, int index);
KW_API const char *kw_operation_result_type(const kw_operation *operation, int index);
KW_API const char *kw_operation_attribute(const kw_operation *operation, const char *name);

#ifdef __cplusplus
}
#endif
#endif
