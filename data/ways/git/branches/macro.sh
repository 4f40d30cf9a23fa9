#!/usr/bin/env bash
# Speak only when main or master is checked out.

# Use the full ref: --short gives "heads/main" when a tag shares the name.
ref=$(git symbolic-ref --quiet HEAD 2>/dev/null) || exit 0

case $ref in
  refs/heads/main | refs/heads/master)
    branch=${ref#refs/heads/}
    printf '%s\n' "You are on \`$branch\`. Create a branch before committing new work, unless this project commits directly to \`$branch\`."
    ;;
esac
