"""Hard limits on input and time. docs/security.md says what happens past each."""

FILE_BYTES = 1024 * 1024
LIBRARY_WAYS = 20_000
FOLDER_DEPTH = 32
YAML_DEPTH = 32
PAYLOAD_BYTES = 32 * 1024 * 1024
MATCHED_CHARS_AT_EACH_END = 16 * 1024
FILES_IN_ONE_CALL = 100
# Files and folders, in a root of the user's and in one of a project's.
ROOT_ENTRIES = 500_000
PROJECT_ROOT_ENTRIES = 50_000
PROJECT_ROOT_BYTES = 32 * 1024 * 1024
SEARCHED_ENTRIES = 20_000

UNROLLED_REGEX_CHARS = 100_000
# For one regex, on each this many characters.
REGEX_SECONDS = 0.020
REGEX_CHARS = 6000
ROOT_REGEXES_SECONDS = 0.250
JUDGE_SECONDS = 2.0
# A client takes seconds to start, and in the background nobody waits.
CLIENT_JUDGE_SECONDS = 6.0
CHOOSING_SECONDS = 30.0

# The guidance that one reply can carry in most hosts. Lint warns of a way that is longer.
CONTEXT_UTF16_UNITS = 10_000

# A project's documents together.
DOCUMENT_FILES = 3000
DOCUMENT_BYTES = 4 * 1024 * 1024
LISTING_SECONDS = 5.0
# Subfolders of one project whose skills and rules are read.
NESTED_FOLDERS = 200
