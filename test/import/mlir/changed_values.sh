#!/usr/bin/env bash
# changed_values.sh KWC TARGET PATH...
# Requires that each self-checking file passes, and fails once its last expected value is changed.
# TOSA's files, which have tests of their own, are left out.
set -euo pipefail
kwc=$1 target=$2
shift 2
[[ -e $1 ]] || exit 77
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# A constant's first number gets a leading 1. Two tensors are compared after one has been doubled.
change_constant='s/(.*check\.expect_\w+_const\([^<]*<[][[:space:]-]*)/\11/'
change_tensor='s/(.*)check\.expect_eq\((%\w+), (%\w+)\) : ([^\n]*)/\1%changed = arith.addi \3, \3 : \4\ncheck.expect_eq(\2, %changed) : \4/'

status=0
while read -r file; do
    "$kwc" test --target "$target" --threads 1 "$file" || status=1
    sed -zE "$change_constant; t; $change_tensor" "$file" >"$work/changed.mlir"
    function=$(awk 'NR == FNR { old[FNR] = $0; next } /func.func/ { name = $0 } $0 != old[FNR] { print name; exit }' \
        "$file" "$work/changed.mlir" | grep -oE '@\w+')
    "$kwc" test --target "$target" --threads 1 --function "${function#@}" "$work/changed.mlir" >"$work/verdict" || true
    if ! grep -q '^FAIL.* differ' "$work/verdict"; then
        echo "$file does not fail with a changed value: $(cat "$work/verdict")"
        status=1
    fi
done < <(find "$@" -name '*.mlir' -not -path '*/tosa_ops/*' | sort)
exit $status
