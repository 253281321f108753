#!/usr/bin/env bash
# headers.sh INCLUDE_FOLDER C_COMPILER LIBRARY: each public header stands alone as C99 and as C++,
# and the shared library exports, with C linkage, exactly the functions that they declare.
set -euo pipefail
include=$1 cc=$2 library=$3
strict=(-Wall -Wextra -pedantic -Werror -I "$include")

for header in "$include"/kernelwright/*.h; do
    "$cc" -std=c99 "${strict[@]}" -fsyntax-only -include "$header" -x c - <<<'int main(void);'
done

declared=$(cat "$include"/kernelwright/*.h | tr '\n' ' ' | grep -oP 'KW_API [^(;]*?\Kkw_\w+(?=\()' | sort)
diff <(echo "$declared") <(nm -D --defined-only "$library" | awk '$2 == "T" {print $3}' | sed 's/@.*//' | sort)

cxx=$(command -v c++ || command -v clang++) || {
    echo "there is no C++ compiler"
    exit 77
}
for header in "$include"/kernelwright/*.h; do
    "$cxx" -std=c++11 "${strict[@]}" -fsyntax-only -include "$header" -x c++ - <<<''
done
# Declaring a function again with C linkage is an error if its header gave it another.
for name in $declared; do
    echo "extern \"C\" decltype($name) $name;"
done | "$cxx" -std=c++11 "${strict[@]}" -fsyntax-only -include kernelwright/kernelwright.h -x c++ -
