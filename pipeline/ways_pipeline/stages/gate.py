"""Stop the pipeline unless every verdict allows shipping."""

from dataclasses import asdict

from ways_pipeline import paths
from ways_pipeline.json_files import write_json
from ways_pipeline.params import Params
from ways_pipeline.verdicts import verdicts
from ways_runtime.problems import WaysError
from ways_runtime.text.safe import printable


def run(params: Params) -> None:
    judged = verdicts(params)
    failures = [f"  {v.subject}: {v.detail}" for v in judged if v.result == "FAIL"]
    for verdict in judged:
        if verdict.result != "FAIL":
            print(printable(f"{verdict.subject}: {verdict.result}: {verdict.detail}"))
    if failures:
        advice = dict.fromkeys(v.look_at for v in judged if v.result == "FAIL")
        lines = ["The gate refuses to ship:", *failures, *advice, f"{paths.BUNDLE} is untouched."]
        raise WaysError("\n".join(lines))
    write_json(paths.VERDICT, [asdict(verdict) for verdict in judged])
