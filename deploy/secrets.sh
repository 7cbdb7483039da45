#!/bin/sh
# Usage: secrets.sh FILE NAME...
# Gives each name that FILE lacks a random value. Existing values stay: the stores use them.
set -eu
umask 077
file=$1
shift
touch "$file"
chmod 600 "$file"
[ -z "$(tail -c 1 "$file")" ] || echo >>"$file"
for name; do
    if ! grep -q "^$name=." "$file"; then
        echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>"$file"
    fi
done
