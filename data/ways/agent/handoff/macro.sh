#!/usr/bin/env bash
# Print how much context is left, or nothing when either figure is unknown.
pct=${WAYS_CONTEXT_PCT_REMAINING:-}
tokens=${WAYS_CONTEXT_REMAINING:-}
if [ -n "$pct" ] && [ -n "$tokens" ]; then
  printf 'About %s%% of the context window is left (%s tokens).\n' "$pct" "$tokens"
fi
