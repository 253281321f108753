/* A classifier linked ahead of time. It reads a digit of 12 by 12 characters, with '#' for ink,
 * from a file, or without one reads its own. Without CMake:
 *
 *     kwc compile ../digits.onnx -o digits.o --name digits --dim batch=1
 *     cc classifier.c digits.o -lm -o classifier
 */
#include "digits.h"

#include <stdio.h>

enum {
    SIZE = 12
};

static char drawing[SIZE][128] = {
    "            ", //
    "    ####    ", //
    "   ##  ##   ", //
    "  ##    ##  ", //
    "        ##  ", //
    "       ##   ", //
    "      ##    ", //
    "     ##     ", //
    "    ##      ", //
    "   ##       ", //
    "  ########  ", //
    "            ",
};

static unsigned char workspace[DIGITS_WORKSPACE_SIZE];

int main(int count, char **arguments)
{
    FILE *file = count > 1 ? fopen(arguments[1], "r") : NULL;
    if (count > 1 && !file) {
        perror(arguments[1]);
        return 2;
    }
    float pixels[DIGITS_INPUT_0_ELEMENTS] = {0}, chances[DIGITS_OUTPUT_0_ELEMENTS];
    for (int y = 0; y < SIZE && (!file || fgets(drawing[y], sizeof drawing[y], file)); y++) {
        for (int x = 0; x < SIZE && drawing[y][x]; x++)
            pixels[y * SIZE + x] = drawing[y][x] == '#';
    }
    if (file)
        fclose(file);

    int status = digits_run(pixels, chances, workspace, sizeof workspace);
    if (status != DIGITS_OK) {
        fprintf(stderr, "the model failed with error %d\n", status);
        return 1;
    }

    int best = 0;
    for (int digit = 1; digit < DIGITS_OUTPUT_0_ELEMENTS; digit++)
        best = chances[digit] > chances[best] ? digit : best;
    printf("%d (%.0f%%)\n", best, 100 * chances[best]);
    return 0;
}
