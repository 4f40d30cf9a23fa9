"""Gemini CLI's transcript. A row may replace an earlier one of the same `id`, or remove some."""

from ways_runtime.hosts.shared.lines import LinesTranscript
from ways_runtime.hosts.shared.payload import Payload
from ways_runtime.hosts.transcript import Arrived, Dropped, Erased, News, Usage
from ways_runtime.text.said import own_words

# It reports none. This is the window of every Gemini model that it offers.
_WINDOW = 1_048_576
_HOOK_TAG = "<hook_context>"
_NEWS_NEEDLES = (b'"user"', b'"removeIds"', b'"$rewindTo"')


class GeminiTranscript(LinesTranscript):
    usage_needles = (b'"tokens"',)
    speech_needles = (b'"gemini"', b'"user"')

    def usage_in(self, row: Payload) -> Usage | None:
        if row.text("type") != "gemini" or not row.part("tokens").fields:
            return None
        return Usage(row.part("tokens").count("input"), window=_WINDOW)

    def prose_in(self, row: Payload) -> str:
        if row.text("type") != "gemini":
            return ""
        return _text(row)

    def is_human_turn(self, row: Payload) -> bool:
        return bool(human_words(row))

    def news(self, offset: int) -> tuple[list[News], int]:
        """No event tells of a compaction or a rewind, so only this does."""
        found, end = self.rows_after(offset, _NEWS_NEEDLES)
        news: list[News] = []
        is_erased = False
        for start, row in found:
            if _hook_text(row):
                news.append(Arrived(_hook_text(row), start))
            if human_words(row):
                # Whatever is still missing went to a subagent, whose calls look like its parent's.
                news.append(Dropped())
            is_erased = is_erased or bool(removed_ids(row) or row.text("$rewindTo"))
        if is_erased:
            news.append(Erased(0, kept=self._guidance_held()))
        return news, end

    def _guidance_held(self) -> str:
        held: dict[str, str] = {}
        for _, row in self.rows_after(0, _NEWS_NEEDLES)[0]:
            if row.text("type") == "user":
                held[row.text("id")] = _hook_text(row)
            gone = removed_ids(row)
            if row.text("$rewindTo") in held.keys() - {""}:
                ids = list(held)
                gone = ids[ids.index(row.text("$rewindTo")) :]
            for own in gone:
                held.pop(own, None)
        return "\n".join(held.values())


def human_words(row: Payload) -> str:
    if row.text("type") != "user" or _text(row).startswith("<session_context>"):
        return ""
    return own_words(_text(row))


def removed_ids(row: Payload) -> list[str]:
    ids = row.part("$patch").fields.get("removeIds")
    if not isinstance(ids, list):
        return []
    return [str(own) for own in ids]


def _text(row: Payload) -> str:
    parts = (part.text("text") for part in row.parts("content"))
    return (row.text("content") or "\n\n".join(filter(None, parts))).strip()


def _hook_text(row: Payload) -> str:
    if row.text("type") != "user":
        return ""
    results = (part.part("functionResponse").part("response") for part in row.parts("content"))
    texts = [_text(row), *(own.text("output") + own.text("error") for own in results)]
    injected = "".join(text.partition(_HOOK_TAG)[2] for text in texts)
    return injected.replace("&lt;", "<").replace("&gt;", ">")
