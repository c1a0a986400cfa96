"""A subject that writes each call as a line of the user's own code, instead of making it."""

import itertools
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from combiner_check.adapters.subject import Subject
from combiner_check.report.source import Source

# How `Source` spells a batch whose first field has no rows: `[]`, `tf.constant([], ...)`,
# `pa.array([], ...)` or `np.empty((0, ...)`, alone or at the start of a tuple or a dict.
_NO_ROWS = re.compile(r"(\(|\{[^:]*: )?(\[\]|[\w.]+\((\[\]|\(0,))")


class Code(str):
    """An expression for a batch, which can also be spelled as the arguments of a call."""

    args: str


class Script:
    def __init__(self) -> None:
        self.source = Source()
        self.head: list[str] = []
        self.lines: list[str] = []
        letters = itertools.chain("abcdefgh", (f"acc{n}" for n in itertools.count(9)))
        self.names: Iterator[str] = (name for name in letters if not self.source.uses(name))

    def add(self, text: str) -> None:
        self.lines += text.splitlines()

    def nest(self, start: int, opening: str) -> None:
        """Put the lines from `start` on in a block."""
        self.lines[start:] = [opening, *(textwrap.indent(x, "    ") for x in self.lines[start:])]


class Scribe(Subject):
    def __init__(self, subject: Subject, script: Script) -> None:
        self.real, self.script = subject, script
        self.skips_empty = subject.skips_empty
        self.setup_lines = subject.script_setup(script.source)

    def _note(self, call: str, way: int = 0, out: str = "", **names: Any) -> str:
        template = self.real.calls[call + str(way or "")]
        for helper in self.real.helpers:
            if f"{helper.__name__}(" in template:
                self.script.source.copy_of(helper)
        if "{out}" in template:
            out = out or next(self.script.names)
        self.script.add(template.format(out=out, **names))
        return out if "{out}" in template else str(names["acc"])

    def start(self) -> str:
        return self._note("start")

    def add(self, accumulator: str, batch: str, way: int) -> str:
        if batch == "[]" and self.real.calls[f"add{way or ''}"].startswith("for row in"):
            return accumulator
        if self.real.first_route_skips_empty and not way and _NO_ROWS.match(batch):
            return accumulator
        return self._note("add", way, acc=accumulator, batch=batch)

    def compute(self, batch: str, way: int) -> str:
        if "compute" in self.real.calls:
            return self._note("compute", batch=batch)
        return self.add(self.start(), batch, way)

    def merge(self, accumulators: list[str], way: int) -> str:
        first, *rest = accumulators
        return self._note(
            "merge", way, acc=first, rest=f"[{', '.join(rest)}]", all=f"[{', '.join(accumulators)}]"
        )

    def extract(self, accumulator: str) -> str:
        return self._note("extract", out="answer", acc=accumulator)

    def restore(self, output: str) -> str:
        return self._note("restore", output=output)

    def reset(self, accumulator: str) -> str:
        return self._note("reset", acc=accumulator)

    def retract(self, accumulator: str, batch: str) -> str:
        return self._note("retract", acc=accumulator, batch=batch)

    def serialize(self, accumulator: str, way: int) -> str:
        return self._note("serialize", way, out=f"{accumulator}_payload", acc=accumulator)

    def deserialize(self, payload: str, way: int) -> str:
        return self._note("deserialize", way, payload=payload)

    def compute_inside(self, wrap: Any, batch: Code) -> str:
        start, inner = len(self.script.lines), Code("tensors")
        inner.args = {"(": "*", "{": "**"}.get(batch[0], "") + inner
        tf = self.script.source.module("tensorflow")
        result = self.compute(inner, 0) if "compute" in self.real.calls else None
        if result is None:  # variables are made outside the function
            result = self.start()
            start = len(self.script.lines)
            self.add(result, inner, 0)
            self.script.nest(start, f"@{tf}.function\ndef traced(tensors):")
            self.script.add(f"traced({batch})")
            return result
        self.script.add(f"return {result}")
        self.script.nest(start, f"@{tf}.function\ndef traced(tensors):")
        self.script.add(f"{result} = traced({batch})")
        return result
