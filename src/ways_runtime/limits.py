"""Hard limits on input and time. docs/hooks-and-settings.md says what happens past each."""

FILE_BYTES = 1024 * 1024
LIBRARY_WAYS = 20_000
PAYLOAD_BYTES = 32 * 1024 * 1024
MATCHED_CHARS_AT_EACH_END = 16 * 1024

# For one regex, on each this many characters.
REGEX_SECONDS = 0.020
REGEX_CHARS = 6000
ALL_REGEXES_SECONDS = 0.250
EMBEDDING_SECONDS = 1.0
JUDGE_SECONDS = 2.0

# The guidance that one reply can carry in most hosts. Lint warns of a way that is longer.
CONTEXT_UTF16_UNITS = 10_000
