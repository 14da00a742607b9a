#!/bin/sh
# Usage: command_locales.sh DPAMP LOCALE...
# The command prints and saves the same bytes in each locale as in "C".
set -eu
dpamp=$(realpath "$1")
shift
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

session() (
    mkdir "$folder/$1"
    cd "$folder/$1"
    export LC_ALL="$1"
    {
        "$dpamp" calibrate --schedule poisson --rate 0.025 --steps 1000 --epsilon 1.5 \
            --delta 2.5e-6 --output plan.json
        "$dpamp" epsilon --plan plan.json --delta 2.5e-6 --json
        "$dpamp" curve --plan plan.json --points 5
        "$dpamp" epsilon --plan plan.json --delta 1.5 || echo "refused: $?"
        "$dpamp" epsilon --plan plan.json --delta 0,5 || echo "refused: $?"
    } >printed 2>&1
    [ "$(grep -c 'refused: 2' printed)" = 2 ]
)

session C
for name; do
    [ "$(LC_ALL=$name locale decimal_point)" != . ]
    session "$name"
    diff -r "$folder/C" "$folder/$name"
done
