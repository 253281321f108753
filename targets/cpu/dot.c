/* The processors' integer dot products. */
#include "cpu/cpu.h"

#include <stdio.h>

void kw_describe_dots(kw_target *target, bool is_x86)
{
    static const kw_scalar_op pairs[] = {KW_X_DOT_I16, KW_X_DOT_I16_I8, 0},
                              vnni[] = {KW_X_DOT_U8_I8, KW_X_DOT_I16, KW_X_DOT_I16_I8, 0},
                              arm[] = {KW_X_DOT_I8, 0};
    kw_machine *machine = &target->machine;
    bool has_vnni = kw_has_feature(target, "avx512vnni") ||
                    (machine->vector_bytes == 32 && kw_has_feature(target, "avxvnni"));
    machine->dots = has_vnni                            ? vnni
                    : is_x86                            ? pairs
                    : kw_has_feature(target, "dotprod") ? arm
                                                        : NULL;
    machine->dots_accumulate = machine->dots != pairs;
}

static LLVMValueRef as_parts(const kw_module *module, LLVMValueRef words, unsigned bits)
{
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(words)) * 32 / bits;
    return LLVMBuildBitCast(module->builder, words,
                            LLVMVectorType(LLVMIntTypeInContext(module->context, bits), count), "");
}

LLVMValueRef kw_cpu_add_dot(const kw_module *module, kw_scalar_op op, LLVMValueRef sum,
                            LLVMValueRef left, LLVMValueRef right)
{
    unsigned bits = 32 * LLVMGetVectorSize(LLVMTypeOf(sum));
    if (op == KW_X_DOT_I8) {
        LLVMValueRef args[] = {sum, as_parts(module, right, 8), as_parts(module, left, 8)};
        return kw_call_intrinsic(module, "llvm.aarch64.neon.sdot",
                                 (LLVMTypeRef[]){LLVMTypeOf(sum), LLVMTypeOf(args[1])}, 2, args, 3);
    }
    if (module->target->machine.dots_accumulate) {
        char name[48];
        snprintf(name, sizeof name, "llvm.x86.avx512.%s.%u",
                 op == KW_X_DOT_I16 ? "vpdpwssd" : "vpdpbusd", bits);
        return kw_call_intrinsic(module, name, NULL, 0, (LLVMValueRef[]){sum, left, right}, 3);
    }
    const char *name = bits == 128   ? "llvm.x86.sse2.pmadd.wd"
                       : bits == 256 ? "llvm.x86.avx2.pmadd.wd"
                                     : "llvm.x86.avx512.pmaddw.d.512";
    LLVMValueRef args[] = {as_parts(module, left, 16), as_parts(module, right, 16)};
    return LLVMBuildAdd(module->builder, sum, kw_call_intrinsic(module, name, NULL, 0, args, 2),
                        "");
}
