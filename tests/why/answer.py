"""The JSON of `unmoor why`, read as paths from each resource to its causes."""

import re
import shlex
from collections.abc import Iterator

from rig.helpers import Result


def _paths(node: dict, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    outlook = node.get("outlook")
    step = node["label"] + (f" [{outlook['kind']}: {outlook['text']}]" if outlook else "")
    if not node["children"]:
        yield (*above, step)
    for child in node["children"]:
        yield from _paths(child, (*above, step))


def _follows(path: tuple[str, ...], parts: tuple[str, ...]) -> bool:
    return bool(re.search(".*".join(map(re.escape, parts)), " > ".join(path)))


class Answer:
    def __init__(self, result: Result) -> None:
        document = result.json
        self.status: str = document["status"]
        self.commands: list[str] = document["commands"]
        self.not_checked: list[str] = document["not_checked"]
        self._document = document
        self.titles: list[str] = [tree["label"] for tree in document["trees"]]
        self.paths = [path for tree in document["trees"] for path in _paths(tree)]

    @property
    def unexplained(self) -> list[str]:
        return self._document["unexplained"]

    @property
    def live_commands(self) -> list[list[str]]:
        """The words of each line that is not a comment."""
        return [shlex.split(line) for line in self.commands if not line.startswith("#")]

    @property
    def programs(self) -> set[str]:
        """With unmoor's subcommand, since each is a job of its own."""
        return {
            " ".join(words[:2]) if words[0] == "unmoor" else words[0]
            for words in self.live_commands
        }

    def shows(self, *parts: str) -> None:
        """Asserts that one path from a root to a leaf has these parts, in this order."""
        __tracebackhide__ = True
        assert any(_follows(path, parts) for path in self.paths), f"no path has {parts}\n{self}"

    def omits(self, *texts: str) -> None:
        __tracebackhide__ = True
        found = [text for text in texts if text in str(self)]
        assert not found, f"{found} should not appear\n{self}"

    def offers(self, *parts: str) -> None:
        """Asserts that the commands have these parts, in this order."""
        __tracebackhide__ = True
        assert _follows(tuple(self.commands), parts), f"the commands lack {parts}\n{self}"

    def runs(self, *parts: str) -> None:
        """As `offers`, leaving out the comments."""
        __tracebackhide__ = True
        live = tuple(line for line in self.commands if not line.startswith("#"))
        assert _follows(live, parts), f"the live commands lack {parts}\n{self}"

    def spares(self, *texts: str) -> None:
        """Asserts that no line that would run has any of these."""
        __tracebackhide__ = True
        live = [line for line in self.commands if not line.startswith("#")]
        found = [text for text in texts if any(text in line for line in live)]
        assert not found, f"{found} should be in no live command\n{self}"

    def withholds(self, condition: str, command: str) -> None:
        """Asserts that a command is printed, but only as a comment under this condition."""
        __tracebackhide__ = True
        lines = [line for line in self.commands if command in line]
        withheld = [line for line in lines if _follows((line,), ("# ", condition, command))]
        assert lines and all(line.startswith("#") for line in lines), f"{command}\n{self}"
        assert withheld, f"{command} lacks the condition {condition!r}\n{self}"

    def __str__(self) -> str:
        return "\n".join([*map(" > ".join, self.paths), *self.commands])
