"""A test, in terms that both languages have. JSON stands for itself, and names are in snake case."""

from dataclasses import dataclass, field
from typing import Literal

# A JSON value that may hold the classes below.
Value = object


@dataclass(frozen=True)
class Variable:
    name: str
    # Keys and indexes into its JSON.
    path: tuple[str | int, ...] = ()
    # An attribute that comes before them.
    attribute: str = ""


@dataclass(frozen=True)
class Anything:
    """Equals any value of a type, or with None any value at all."""

    type: Literal["string", "number"] | None


@dataclass(frozen=True)
class Pattern:
    """A regular expression that means the same in both languages."""

    source: str


@dataclass
class Method:
    name: str
    args: tuple[Value, ...]
    # Keyword arguments in Python, and a last object in TypeScript.
    options: dict[str, Value]


@dataclass
class Chain:
    """Calls, each on the result of the one before. With no `start`, the first is a function."""

    start: str
    methods: tuple[Method, ...] = ()

    def then(self, method: str, /, *args: Value, **options: Value) -> "Chain":
        return Chain(self.start, (*self.methods, Method(method, args, options)))


PAGE = Chain("page")


def expect(subject: Value) -> Chain:
    return Chain("").then("expect", subject)


@dataclass
class Do:
    action: Chain
    result: str = ""


@dataclass
class Let:
    name: str
    value: Value


@dataclass
class Equals:
    actual: Variable
    expected: Value


@dataclass
class Fails:
    call: Chain
    # Part of the error's message.
    saying: str


@dataclass
class Route:
    """Handles the page's `fetch` and XHR requests to the pattern in the variable `url`."""

    url: str
    method: str | None
    delay_ms: int | None
    answer: Chain


@dataclass
class AcceptDialog:
    # What to answer a prompt with.
    text: Variable | None


@dataclass
class Comment:
    text: str


Statement = Do | Let | Equals | Fails | Route | AcceptDialog | Comment


@dataclass
class Test:
    alias: str
    is_page: bool
    # What it does, in a few words.
    title: str = ""
    # Variables, each of which holds the environment variable of that name in upper case.
    secrets: list[str] = field(default_factory=list)
    paragraphs: list[list[Statement]] = field(default_factory=list)
