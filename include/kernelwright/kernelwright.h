/* Kernelwright compiles tensor programs and runs them. This header is the whole C API. */
#ifndef KERNELWRIGHT_KERNELWRIGHT_H
#define KERNELWRIGHT_KERNELWRIGHT_H

#include <kernelwright/builder.h>
#include <kernelwright/compiler.h>
#include <kernelwright/diff.h>
#include <kernelwright/embedded.h>
#include <kernelwright/partition.h>
#include <kernelwright/runtime.h>
#include <kernelwright/status.h>

#endif
