#!/usr/bin/env bash
# core.sh KWC
# Requires that each of PyTorch's core operators either has a case, or is on the list of those that
# are unsupported and is refused by its name. At least 95% must have a case.
set -euo pipefail
kwc=$1 here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

grep -v '^#' "$here/core.txt" | sort >"$work/core"
awk '!/^#/ { print $1 }' "$here/unsupported.txt" | sort >"$work/listed"
grep -ohP ' = torch\.aten\.\K\S+' "$here"/cases/*.mlir | sort -u >"$work/tested"
comm -23 "$work/core" "$work/tested" | diff - "$work/listed"

while read -r name; do
    echo "func.func @main() -> !torch.int {
        %0 = torch.operator \"torch.aten.$name\"() : () -> !torch.int
        return %0 : !torch.int }" >"$work/model.mlir"
    if "$kwc" info "$work/model.mlir" >"$work/message" 2>&1 ||
        ! grep -qF -e "torch.aten.$name: not implemented" -e "torch.aten.$name that is not computed" \
            "$work/message"; then
        echo "$name is not refused by name: $(cat "$work/message")"
        exit 1
    fi
done <"$work/listed"

total=$(wc -l <"$work/core")
tested=$((total - $(wc -l <"$work/listed")))
echo "$tested of $total core operators have a case"
((100 * tested >= 95 * total))
