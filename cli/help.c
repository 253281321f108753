/* The text of --help. */
#include "command.h"

#include <stdio.h>

enum {
    HELP_COLUMN = 30
};

void kwc_print_overview(const kwc_command *const *commands, int count)
{
    printf("kwc compiles and runs tensor programs: ONNX and TFLite models, and MLIR text.\n\n"
           "usage: kwc COMMAND [ARGUMENTS]\n\ncommands:\n");
    for (int i = 0; i < count; i++)
        printf("  %-11s%s\n", commands[i]->name, commands[i]->summary);
    printf("\n`kwc COMMAND --help` has a command's options and examples; `kwc --version` prints "
           "the version.\n\n"
           "exit status: 0 success; 1 results differ or a case failed; 2 bad usage, or bad or\n"
           "unsupported input; 3 the device or the system failed\n");
}

static void print_flag(const kwc_flag *flag)
{
    int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("  ");
    width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
    printf("%*s%s\n", (int)kw_max64(HELP_COLUMN - width, 1), "", flag->help);
}

void kwc_print_help(const kwc_command *command)
{
    printf("kwc %s: %s\n\nusage: kwc %s %s%s[OPTIONS]\n", command->name, command->summary,
           command->name, command->operand ? command->operand : "", command->operand ? " " : "");
    if (command->details)
        printf("\n%s\n", command->details);
    printf("\nexamples:\n");
    for (int i = 0; i < KW_COUNT(command->examples) && command->examples[i]; i++)
        printf("  kwc %s\n", command->examples[i]);
    printf("\noptions:");
    for (int i = 0; i < KW_COUNT(command->flags) && command->flags[i]; i++) {
        printf("\n");
        for (const kwc_flag *flag = command->flags[i]; flag->name; flag++)
            print_flag(flag);
    }
}
