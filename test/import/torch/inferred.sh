#!/usr/bin/env bash
# inferred.sh KWC FILE...
# Runs cases with the types of their real tensors erased, so that each result's shape and element
# type must be inferred as PyTorch does. Then the cases must fail with a changed expected value.
set -euo pipefail
kwc=$1
shift
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

mkdir "$work/erased"
for file; do
    sed -E '/complex/! s/^(![a-z0-9_]+ = !torch\.vtensor)<.*/\1/' "$file" >"$work/erased/$(basename "$file")"
done
"$kwc" test --target reference --threads 1 --enable-shape-refinement=true "$work/erased"

sed -E '0,/check.expect/ s/(check.expect[^<]*<[[-]*)/\11/' "$1" >"$work/changed.mlir"
"$kwc" test --target reference --threads 1 "$work/changed.mlir" >"$work/verdict" || true
grep '^FAIL.* differ' "$work/verdict"
