#!/bin/sh
# Runs ONNX cases and holds the results against a list of exceptions.
#
#   cases.sh KWC TARGET FOLDER LEAST [LIST]
#
# At least LEAST cases must pass. Each other one must be on the list, whose lines are a regular
# expression for names, the outcome, and the reason. A line that no longer applies is an error too.
set -eu
kwc=$1 target=$2 folder=$3 least=$4 list=${5:-/dev/null}
if [ ! -d "$folder" ]; then
    echo "skipped: there is no $folder"
    exit 77
fi
"$kwc" test --target "$target" "$folder" | awk -v list="$list" -v least="$least" '
    BEGIN {
        while ((getline line < list) > 0) {
            if (line !~ /^#/ && split(line, words) > 2)
                outcomes["^(" words[1] ")$"] = words[2]
        }
    }
    /^(PASS|FAIL|UNSUPPORTED) / {
        name = $0
        sub(/ - .*/, "", name)
        sub(/.*\/(test_)?/, "", name)
        expected = "PASS"
        for (pattern in outcomes) {
            if (name ~ pattern) {
                expected = outcomes[pattern]
                used[pattern] = 1
            }
        }
        if ($1 != expected) {
            print "expected " expected ": " $0
            failed = 1
        }
    }
    /^[0-9]+ passed, / { print; passed = $1 }
    END {
        for (pattern in outcomes) {
            if (!(pattern in used)) {
                print "no case matches " pattern
                failed = 1
            }
        }
        if (passed < least)
            print "kwc ended early, or fewer than " least " cases passed"
        exit failed || passed < least
    }'
