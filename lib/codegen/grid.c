/* The entry of a kernel that a device launches as a grid of workgroups. */
#include "codegen/target.h"

enum {
    MAX_PARAMETERS = 256
};

void kw_begin_grid_kernel(const kw_module *module, const kw_launch *launch, const kw_grid_ids *ids,
                          kw_entry *entry)
{
    LLVMContextRef context = module->context;
    bool has_scratch = !kw_is(launch->scratch_bytes, 0);
    int pointers = launch->buffer_count + has_scratch, count = pointers + launch->symbols.count;
    LLVMTypeRef types[MAX_PARAMETERS];
    assert(count <= MAX_PARAMETERS);
    for (int i = 0; i < count; i++)
        types[i] = i < pointers ? LLVMPointerTypeInContext(context, module->target->global_space)
                                : LLVMInt64TypeInContext(context);
    LLVMValueRef function = LLVMAddFunction(
        module->module, launch->name,
        LLVMFunctionType(LLVMVoidTypeInContext(context), types, (unsigned)count, false));
    kw_add_attribute(module, function, "nounwind");
    kw_add_attribute(module, function, "convergent");
    LLVMPositionBuilderAtEnd(module->builder, LLVMAppendBasicBlockInContext(context, function, ""));
    for (int i = 0; i < launch->buffer_count; i++)
        entry->buffers[i] = LLVMGetParam(function, (unsigned)i);
    for (int i = 0; i < launch->symbols.count; i++)
        entry->symbols[i] = LLVMGetParam(function, (unsigned)(pointers + i));
    entry->function = function;
    entry->invocation = ids->query(module, ids->invocation);
    entry->first_group = ids->query(module, ids->group);
    if (has_scratch) {
        entry->scratch = LLVMGetParam(function, (unsigned)launch->buffer_count);
        entry->scratch_slot = entry->first_group;
        entry->group_step = ids->query(module, ids->group_count);
    }
}
