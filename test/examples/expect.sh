#!/usr/bin/env bash
# expect.sh PATTERN COMMAND...: the command succeeds, and its output matches the pattern.
set -euo pipefail

output=$("${@:2}")
echo "$output"
[[ $output =~ $1 ]]
