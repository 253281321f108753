#include "ptx/ptx.h"

enum {
    GLOBAL_SPACE = 1,
    SHARED_SPACE = 3,
    MAX_PARAMETERS = 256
};

static LLVMValueRef query(const kw_module *module, const char *name)
{
    return LLVMBuildZExt(module->builder, kw_call_intrinsic(module, name, NULL, 0, NULL, 0),
                         LLVMInt64TypeInContext(module->context), "");
}

static void annotate(const kw_module *module, LLVMValueRef function, const char *key, int value)
{
    LLVMContextRef context = module->context;
    LLVMMetadataRef items[] = {
        LLVMValueAsMetadata(function), LLVMMDStringInContext2(context, key, strlen(key)),
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), (unsigned)value, false))};
    LLVMAddNamedMetadataOperand(
        module->module, "nvvm.annotations",
        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, items, KW_COUNT(items))));
}

static void begin_kernel(const kw_module *module, const kw_launch *launch, kw_entry *entry)
{
    LLVMContextRef context = module->context;
    bool has_scratch = !kw_is(launch->scratch_bytes, 0);
    int pointers = launch->buffer_count + has_scratch, count = pointers + launch->symbols.count;
    LLVMTypeRef types[MAX_PARAMETERS];
    assert(count <= MAX_PARAMETERS);
    for (int i = 0; i < count; i++)
        types[i] = i < pointers ? LLVMPointerTypeInContext(context, GLOBAL_SPACE)
                                : LLVMInt64TypeInContext(context);
    LLVMValueRef function = LLVMAddFunction(
        module->module, launch->name,
        LLVMFunctionType(LLVMVoidTypeInContext(context), types, (unsigned)count, false));
    kw_add_attribute(module, function, "nounwind");
    kw_add_attribute(module, function, "convergent");
    annotate(module, function, "kernel", 1);
    annotate(module, function, "reqntidx", launch->group_size);
    /* Left to guess, ptxas spills registers to fit more blocks on a multiprocessor. */
    annotate(module, function, "minctasm", 2);
    LLVMPositionBuilderAtEnd(module->builder, LLVMAppendBasicBlockInContext(context, function, ""));
    for (int i = 0; i < launch->buffer_count; i++)
        entry->buffers[i] = LLVMGetParam(function, (unsigned)i);
    for (int i = 0; i < launch->symbols.count; i++)
        entry->symbols[i] = LLVMGetParam(function, (unsigned)(pointers + i));
    entry->function = function;
    entry->invocation = query(module, "llvm.nvvm.read.ptx.sreg.tid.x");
    entry->first_group = query(module, "llvm.nvvm.read.ptx.sreg.ctaid.x");
    if (has_scratch) {
        entry->scratch = LLVMGetParam(function, (unsigned)launch->buffer_count);
        entry->scratch_slot = entry->first_group;
        entry->group_step = query(module, "llvm.nvvm.read.ptx.sreg.nctaid.x");
    }
}

static void barrier(const kw_module *module)
{
    kw_call_intrinsic(module, "llvm.nvvm.barrier0", NULL, 0, NULL, 0);
}

kw_target *kw_ptx_target(kw_arena *arena)
{
    kw_target *target = KW_NEW(arena, kw_target);
    *target = (kw_target){
        .machine = kw_machine_gpu,
        .triple = "nvptx64-nvidia-cuda",
        /* The oldest that CUDA 13 assembles; drivers compile it for anything newer. */
        .cpu = "sm_75",
        .features = "+ptx70",
        .passes = "function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce)",
        .global_space = GLOBAL_SPACE,
        .local_space = SHARED_SPACE,
        .inlines_math = true,
        .narrows_indices = true,
        .aligns_buffers = true,
        .begin_kernel = begin_kernel,
        .barrier = barrier,
    };
    target->machine.converts_f16 = true;
    return target;
}
