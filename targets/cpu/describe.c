/* From a processor to its machine description. */
#include "cpu/cpu.h"

#include <unistd.h>

/* The first row that an architecture's features satisfy describes it. */
static const struct {
    const char *architecture, *features[4];
    const kw_machine *machine;
} machines[] = {
    {"x86_64", {"avx512f", "avx512bw", "avx512dq", "avx512vl"}, &kw_machine_avx512},
    {"x86_64", {"avx2", "fma", "f16c"}, &kw_machine_avx2},
    {"x86_64", {0}, &kw_machine_sse2},
    {"aarch64", {0}, &kw_machine_neon},
    {"arm64", {0}, &kw_machine_neon},
    {"riscv64", {0}, &kw_machine_riscv},
};

/* Processors that can be named, with the features that their description depends on. */
static const struct {
    const char *name, *triple, *features;
} processors[] = {
    {"x86-64", "x86_64-unknown-linux-gnu", ""},
    {"x86-64-v3", "x86_64-unknown-linux-gnu", "+avx2,+fma,+f16c"},
    {"x86-64-v4", "x86_64-unknown-linux-gnu",
     "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl"},
    {"generic", "aarch64-unknown-linux-gnu", "+neon"},
};

bool kw_has_feature(const kw_target *target, const char *feature)
{
    size_t length = strlen(feature);
    for (const char *at = strchr(target->features, '+'); at; at = strchr(at + 1, '+')) {
        if (!strncmp(at + 1, feature, length) && (at[length + 1] == ',' || !at[length + 1]))
            return true;
    }
    return false;
}

static void dispose_message(void *message)
{
    LLVMDisposeMessage(message);
}

static const char *adopt(kw_arena *arena, char *message)
{
    kw_arena_defer(arena, dispose_message, message);
    return message;
}

static bool choose_machine(kw_target *target, kw_diag *diag)
{
    for (int i = 0; i < KW_COUNT(machines); i++) {
        bool suits =
            !strncmp(target->triple, machines[i].architecture, strlen(machines[i].architecture));
        for (int f = 0; f < KW_COUNT(machines[i].features) && machines[i].features[f]; f++)
            suits &= kw_has_feature(target, machines[i].features[f]);
        if (!suits)
            continue;
        target->machine = *machines[i].machine;
        if (kw_has_feature(target, target->machine.vector_bytes == 64 ? "avx512vnni" : "avxvnni"))
            target->machine.dots |= 1 << KW_DOT_U8_I8;
        if (kw_has_feature(target, "dotprod"))
            target->machine.dots |= 1 << KW_DOT_I8_I8;
        return true;
    }
    return kw_fail(diag, KW_UNSUPPORTED, target->triple,
                   "this architecture is not supported; x86-64, AArch64 and 64-bit RISC-V are");
}

static void measure_host(kw_machine *machine)
{
    long near = sysconf(_SC_LEVEL1_DCACHE_SIZE), cache = sysconf(_SC_LEVEL2_CACHE_SIZE),
         cores = sysconf(_SC_NPROCESSORS_ONLN);
    machine->near_bytes = near > 0 ? near : machine->near_bytes;
    machine->cache_bytes = cache > 0 ? cache : machine->cache_bytes;
    machine->cores = cores > 0 ? (int)cores : machine->cores;
}

bool kw_describe_cpu(kw_arena *arena, kw_target *target, const char *triple, const char *cpu,
                     kw_diag *diag)
{
    if (!triple && (!cpu || !strcmp(cpu, "native"))) {
        target->triple = adopt(arena, LLVMGetDefaultTargetTriple());
        target->cpu = adopt(arena, LLVMGetHostCPUName());
        target->features = adopt(arena, LLVMGetHostCPUFeatures());
        bool ok = choose_machine(target, diag);
        measure_host(&target->machine);
        return ok;
    }
    for (int i = 0; i < KW_COUNT(processors); i++) {
        if ((cpu && strcmp(cpu, processors[i].name) != 0) ||
            (triple && strncmp(triple, processors[i].triple, strcspn(triple, "-")) != 0))
            continue;
        target->triple = triple ? triple : processors[i].triple;
        target->cpu = processors[i].name;
        target->features = processors[i].features;
        return choose_machine(target, diag);
    }
    return kw_fail(diag, KW_UNSUPPORTED, cpu ? cpu : triple, "this processor is not known");
}

bool kw_check_host_runs(kw_arena *arena, const kw_target *target, kw_diag *diag)
{
    kw_target host = {0};
    if (!kw_describe_cpu(arena, &host, NULL, NULL, diag))
        return false;
    bool runs = !strncmp(host.triple, target->triple, strcspn(host.triple, "-"));
    for (const char *at = strchr(target->features, '+'); at && runs; at = strchr(at + 1, '+'))
        runs = kw_has_feature(&host, kw_strndup(arena, at + 1, strcspn(at + 1, ",")));
    return runs || kw_fail(diag, KW_UNSUPPORTED, NULL,
                           "this processor cannot run code for %s (%s); such a model can only be "
                           "compiled to a file",
                           target->cpu, target->triple);
}
