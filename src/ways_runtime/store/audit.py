"""Each fire, put to the question that suits its channel. It reads the log and sends nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ways_runtime.store.events import FIRES, LoggedEvent

Json = dict[str, Any]

_INPUTS_OF = {"keyword": ("prompt", "queued", "task"), "bash": ("bash",), "file": ("file",)}
# A pattern is too broad when it hits this share of its scans, or is this often vetoed.
_BROAD_SHARE = 0.25
_BROAD_VETOES = 0.5
_FEWEST_HITS_TO_JUDGE = 3
_NO_HITS = ("way_judged", "way_pointed")
_BORDERLINE_MARGIN = 0.1
_BY_DOUBT = ("irrelevant", "borderline", "unjudged", "relevant")
_EXAMPLES = 3
_COSTLIEST = 10
_MACRO_VERDICTS = {
    None: "no macro",
    "spoke": "spoke",
    "silent": "stayed silent",
    "failed": "failed",
    "untrusted": "not run: the project is not trusted",
    "missing": "not run: there is no macro.sh",
}


class Audit:
    def __init__(self, events: Sequence[LoggedEvent], library: Iterable[str]) -> None:
        self._events = events
        self._library = library
        self._fires = [event for event in events if event.kind in FIRES]
        self._verdicts = {_judged_under(e): e.data for e in events if e.kind == "way_judged"}

    def as_json(self) -> Json:
        fired = {fire.way for fire in self._fires}
        return {
            "semantic": sorted(self._semantic(), key=_most_doubtful_first),
            "patterns": self._patterns(),
            "state": self._states(),
            "check_pulls": list(self._check_pulls()),
            "postchecks": self._postchecks(),
            "costliest": self._costliest(),
            "never_fired": [way for way in self._library if way not in fired],
        }

    def doubtful_turns(self) -> list[Json]:
        """Rows in the form of labelled turns. With no `expect`, none loads until it is labelled."""
        broad = {(row["way"], row["channel"]) for row in self._patterns() if row["too_broad"]}
        turns: dict[tuple[str, ...], Json] = {}
        for event in self._events:
            verdict = self._verdict(event)
            if event.kind in FIRES and (
                verdict == "irrelevant"
                or (event.channel.startswith("semantic:") and verdict in ("unjudged", "borderline"))
                or (event.way, event.channel) in broad
            ):
                group = "doubtful"
            elif event.kind == "way_suppressed" and event.data["reason"] == "judge":
                group = "blocked"
            elif event.kind in ("way_nearmiss", "way_keyword_gated"):
                group = "near_misses"
            else:
                continue
            texts = _as_turn(event)
            ways = turns.setdefault(tuple(texts.values()), texts).setdefault(group, [])
            if event.way not in ways:
                ways.append(event.way)
        return list(turns.values())

    def _verdict(self, event: LoggedEvent) -> str:
        """The judge's word if there is one. A high probability alone shows nothing to be right."""
        relevance = self._relevance(event)
        if relevance != "unjudged" or "contributions" not in event.data:
            return relevance
        if event.data["probability"] < event.data["threshold"] + _BORDERLINE_MARGIN:
            return "borderline"
        return relevance

    def _relevance(self, event: LoggedEvent) -> str:
        verdict = self._verdicts.get(_judged_under(event))
        if verdict is None:
            return "unjudged"
        if verdict["relevant"]:
            return "relevant"
        return "irrelevant"

    def _semantic(self) -> Iterator[Json]:
        for fire in self._fires:
            if fire.channel.startswith("semantic:") and "score" in fire.data:
                yield {
                    "way": fire.way,
                    "channel": fire.channel,
                    "score": fire.data["score"],
                    "verdict": self._verdict(fire),
                    "p_yes": self._verdicts.get(_judged_under(fire), {}).get("p_yes"),
                    "text": fire.data.get("won_chunk") or fire.data.get("surface", ""),
                }

    def _patterns(self) -> list[Json]:
        """Every hit counts, shown or not: refire hides how often a broad pattern matches."""
        scans = Counter(event.data["lane"] for event in self._events if event.kind == "scan")
        hits: dict[tuple[str, str], list[LoggedEvent]] = {}
        for event in self._events:
            if event.kind == "way_keyword_gated":
                channel = "keyword"
            else:
                channel = event.channel
            if event.way and channel in _INPUTS_OF and event.kind not in _NO_HITS:
                hits.setdefault((event.way, channel), []).append(event)
        rows = []
        for (way, channel), on_channel in hits.items():
            total = max(sum(scans[lane] for lane in _INPUTS_OF[channel]), len(on_channel))
            vetoed = sum(
                hit.kind == "way_keyword_gated" or self._relevance(hit) == "irrelevant"
                for hit in on_channel
            )
            broad = (
                len(on_channel) / total >= _BROAD_SHARE or vetoed / len(on_channel) >= _BROAD_VETOES
            )
            matched = Counter(hit.data.get("matched", "") for hit in on_channel).most_common(
                _EXAMPLES
            )
            texts = (_scanned_text(hit) for hit in on_channel)
            rows.append(
                {
                    "way": way,
                    "channel": channel,
                    "hits": len(on_channel),
                    "scans": total,
                    "vetoed": vetoed,
                    "too_broad": broad and len(on_channel) >= _FEWEST_HITS_TO_JUDGE,
                    "matched": [text for text, _ in matched],
                    "examples": list(dict.fromkeys(texts))[:_EXAMPLES],
                }
            )
        return sorted(rows, key=lambda row: (not row["too_broad"], -row["hits"], row["way"]))

    def _states(self) -> list[Json]:
        """A way that is all macro and said nothing was suppressed as empty, and rightly so."""
        seen = Counter(
            (event.way, event.data["condition"], event.kind in FIRES, event.data.get("macro"))
            for event in self._events
            if event.channel == "state"
            and "condition" in event.data
            and event.kind != "way_pointed"
        )
        return [
            {
                "way": way,
                "condition": held,
                "shown": shown,
                "macro": _MACRO_VERDICTS[macro],
                "times": n,
            }
            for (way, held, shown, macro), n in seen.items()
        ]

    def _check_pulls(self) -> Iterator[Json]:
        """The pull was right if the way belongs in the session on other evidence too."""
        by_way: dict[tuple[str, str | None], list[LoggedEvent]] = {}
        for event in self._events:
            by_way.setdefault((event.session, event.way), []).append(event)
        for pull in self._fires:
            if pull.channel == "check-pull":
                of_way = by_way[pull.session, pull.way]
                channels = {e.channel for e in of_way} - {"", "check", "check-pull"}
                verdicts = {self._relevance(event) for event in of_way} - {"unjudged"}
                if verdicts == {"irrelevant"}:
                    verdict = "doubtful: the judge found the way irrelevant"
                elif channels:
                    verdict = f"right: the way also matched on {', '.join(sorted(channels))}"
                else:
                    verdict = "unconfirmed: nothing but its check asked for the way"
                yield {"way": pull.way, "verdict": verdict, "text": _scanned_text(pull)}

    def _postchecks(self) -> list[Json]:
        asked = Counter(
            (f.way, f.data.get("tool")) for f in self._fires if f.channel == "postcheck"
        )
        return [{"way": way, "tool": tool, "times": times} for (way, tool), times in asked.items()]

    def _costliest(self) -> list[Json]:
        shown = [event for event in self._events if event.kind in (*FIRES, "check_fired")]
        characters: Counter[str | None] = Counter()
        for event in shown:
            characters[event.way] += event.data["characters"]
        times = Counter(event.way for event in shown)
        return [
            {"way": way, "characters": total, "times": times[way]}
            for way, total in characters.most_common(_COSTLIEST)
        ]


def _most_doubtful_first(row: Json) -> tuple[int, float]:
    return _BY_DOUBT.index(row["verdict"]), row["score"]


def _judged_under(event: LoggedEvent) -> tuple[object, ...]:
    return event.session, event.agent, event.turn, event.way, event.data.get("prompt")


def _scanned_text(event: LoggedEvent) -> str:
    return str(next(filter(None, map(event.data.get, ("command", "path", "prompt"))), ""))


def _as_turn(event: LoggedEvent) -> Json:
    lane = event.data["lane"]
    texts = {
        "prompt": event.data.get("prompt") or event.data.get("path", ""),
        "response": event.data.get("response"),
        "surface": lane if lane in ("task", "bash", "file") else None,
        "command": event.data.get("command"),
    }
    return {key: text for key, text in texts.items() if text is not None}
