#!/bin/sh
# A laptop and a desktop share one history through a bare git repository.
# Both are folders in a temporary directory, which is deleted at the end.
set -eu

logs=$(cd "$(dirname "$0")/logs" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset LATTICE_DIR

on() {
    machine=$1
    shift
    printf '\n%s$ lattice %s\n' "$machine" "$*"
    LATTICE_HOST=$machine lattice -C "$machine" "$@"
}

# In real life this is a private repository on a git host, or on any machine that you can ssh to.
git init --quiet --bare hub.git
mkdir laptop desktop

# The laptop starts the history, and the desktop joins it.
on laptop init >/dev/null
on laptop add "$logs/claude"
on laptop tag first-import
on laptop remote add origin ../hub.git
on laptop push
on desktop clone ../hub.git .

# Each works on its own.
on laptop add "$logs/codex"
on desktop add "$logs/pi"

# The second to push is told to pull first. The merge has no conflicts.
on laptop push
on desktop push || test $? -eq 1
on desktop pull
on desktop push
on laptop pull
on laptop log --oneline
on laptop diff --stat first-import

# A record's id is the hash of its bytes, so it can be checked anywhere.
cited=$(lattice -C laptop search --json -n 1 retry | sed 's/.*"results":\[{"id":"\([0-9a-f]*\)".*/\1/')
on desktop show "$cited"
lattice -C laptop show --raw "$cited" >on-laptop
lattice -C desktop show --raw "$cited" >on-desktop
cmp on-laptop on-desktop
printf '\nThe citation reads the same on both machines.\n'
