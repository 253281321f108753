#!/bin/sh
# Stands in for the SPIR-V translator in every test, and fails on a module that spirv-val rejects.
# CPU drivers run some invalid modules correctly, so running them proves too little.
set -eu
module=$(mktemp)
trap 'rm -f "$module"' EXIT
"$KW_TEST_TRANSLATOR" "$@" >"$module"
spirv-val --target-env opencl2.2 "$module" >&2
cat "$module"
