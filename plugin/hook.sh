#!/bin/sh
# Passes one event to ways-hook. Any exit code but 0 would trouble the user.

# If `ways install` has put its own hooks in the settings, they answer, and sooner.
if grep -qs '# ways-hook, written by ways-runtime' \
  "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json" \
  "$CLAUDE_PROJECT_DIR/.claude/settings.local.json"; then
  cat >/dev/null
  exit 0
fi

# pipx and uv put it here, which an editor's PATH often lacks.
PATH="$PATH:$HOME/.local/bin"
ways-hook 2>/dev/null && exit 0

if grep -c '"SessionStart"' >/dev/null; then
  echo '{"systemMessage": "The ways plugin cannot run ways-hook, so no guidance will be shown. Install ways-runtime with pipx or uv tool, then run: ways install --no-hooks"}'
fi
exit 0
