#!/usr/bin/env bash
# Exit 0 when the hook payload on stdin holds something shaped like a real
# credential: a private key header, an AWS access key id or a GitHub token.
# The payload is JSON, where a line break is the two characters \n, so \b
# would miss a credential at the start of a line.
LC_ALL=C exec grep -Eq \
  -e '-----BEGIN ([A-Z0-9]+ )*PRIVATE KEY( BLOCK)?-----' \
  -e '(^|[^A-Z0-9])(AKIA|ASIA)[A-Z0-9]{16}([^A-Za-z0-9]|$)' \
  -e 'gh[pousr]_[A-Za-z0-9]{36}' \
  -e 'github_pat_[A-Za-z0-9_]{82}'
