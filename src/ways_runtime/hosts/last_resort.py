"""What to say when ways-runtime itself cannot run. It imports nothing, so that it still can."""

START = '"SessionStart"'
NOTICE = (
    '{"systemMessage": "ways-runtime cannot run, so no guidance will be shown. Reinstall it and '
    'run ways install, or remove its hooks from your coding agent settings."}'
)


def reply(payload: bytes) -> bytes:
    if START.encode() in payload:
        return NOTICE.encode()
    return b""
