"""Playwright's locators for the targets of `act`, and for the lines of an outline."""

import re
from typing import NamedTuple

from appduct.export.code import PAGE, Chain, Pattern, Value
from appduct.export.patterns import escape
from appduct.export.values import Values


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FIELDS = _words("textbox searchbox spinbutton combobox slider")
CONTROLS = FIELDS | _words(
    "button link option tab menuitem treeitem checkbox radio switch menuitemcheckbox menuitemradio"
)
# An outline names these by their text, which ARIA does not.
_NAMED_BY_TEXT = _words("listitem alert status")
_CONTAINERS = _words(
    "alertdialog article banner complementary contentinfo dialog figure form grid group list listbox "
    "main menu menubar navigation radiogroup region search table tablist tabpanel toolbar tree"
)
_ARIA = (
    CONTROLS
    | _NAMED_BY_TEXT
    | _CONTAINERS
    | _words("heading img row cell gridcell columnheader rowheader progressbar meter tooltip log timer")
)
_ROLES = _ARIA | _words("text clickable spinner iframe canvas video")
_STATE = (
    "checked|mixed|expanded|collapsed|selected|pressed|current|busy|invalid|ascending|descending|disabled"
    "|readonly|clickable|focused|of another origin"
)
_STATES = re.compile(rf" \[((?:(?:{_STATE})(?:, |(?=\]$)))*(?:options: .*)?)\]$")
_TAGS = (
    "a|article|aside|body|button|details|dialog|div|footer|form|h[1-6]|header|img|input|label|li|main|nav|[ou]l"
    "|option|p|section|select|span|summary|svg|table|tbody|t[dhr]|textarea"
)
# It begins with an id, a class or an attribute, or with a tag that words do not follow.
_CSS = re.compile(rf"[#.][a-zA-Z_]|\[[\w-]+[=\]~^$*|]|(?:{_TAGS})(?:$|[#.:][\w-]| [#.][a-zA-Z_]|\[)")


class Node(NamedTuple):
    """A line of an outline, or one part of a target."""

    role: str
    name: str
    value: str | None = None
    states: str = ""


def parse_node(line: str) -> Node:
    """The role is empty if the line begins with none."""
    role = line.partition(" ")[0].lower()
    if role not in _ROLES:
        return Node("", line)
    rest, states, value = line[len(role) :], "", None
    if role != "text" and (found := _STATES.search(rest)):
        rest, states = rest[: found.start()], found[1]
    if role in FIELDS and " = " in rest:
        rest, _, value = rest.partition(" = ")
    return Node(role, rest.strip(), value, states)


class Locators:
    """It remembers the outlines that the caller saw, which tell what a loose target meant."""

    def __init__(self, values: Values) -> None:
        self._values = values
        # By name in lower case, and then by role.
        self._seen: dict[str, dict[str, Node]] = {}

    def see(self, node: Node) -> None:
        if node.role:
            roles = self._seen.setdefault(node.name.lower(), {})
            # A line that is repeated in a diff may leave its states out.
            roles[node.role] = node if node.states else roles.get(node.role, node)._replace(name=node.name)

    def meant(self, part: str) -> Node | None:
        """The line that one part of a target names in full."""
        node = parse_node(part)
        if named := self._seen.get(node.name.lower(), {}).get(node.role):
            return named
        alike = self._seen.get(part.lower(), {}).values()
        return min(alike, key=lambda each: each.role not in CONTROLS, default=None)

    def target(self, target: str, *, is_field: bool = False) -> Chain | None:
        """None if Playwright has no way to name it."""
        whole = " ".join(target.split())
        parts = [whole] if self.meant(whole) else whole.split(" > ")
        if _is_css(parts[0]) and all(map(_CSS.match, parts)):
            parts = [whole]
        locator: Chain | None = PAGE
        for index, part in enumerate(parts):
            place = None if self.meant(part) else re.fullmatch(r"(.+) #(\d+)", part)
            if locator is None:
                break
            locator = self._part(locator, place[1] if place else part, is_field and index == len(parts) - 1)
            if locator and place:
                locator = locator.then("nth", int(place[2]) - 1)
        return locator

    def _part(self, scope: Chain, part: str, is_field: bool) -> Chain | None:
        if seen := self.meant(part):
            return self.node(seen, scope)
        node = parse_node(part)
        if node.role in _CONTAINERS and node.name and node.role in self._seen.get("", {}):
            return scope.then("get_by_role", node.role).then("filter", has_text=self.text(node.name))
        if _is_css(part):
            return scope.then("locator", part)
        if node.role:
            return self.node(node, scope, is_whole=False)
        return scope.then("get_by_label" if is_field else "get_by_text", self.text(part))

    def node(self, node: Node, scope: Chain = PAGE, *, is_whole: bool = True) -> Chain | None:
        role, name = node.role, node.name
        if role in ("text", "clickable"):
            return scope.then("get_by_text", self.text(name, joined=role == "clickable")) if name else None
        if role not in _ARIA:
            return (
                scope.then("frame_locator" if role == "iframe" else "locator", role)
                if role != "spinner"
                else None
            )
        if not name:
            return scope.then("get_by_role", role)
        if role in _NAMED_BY_TEXT:
            # A message that reads as one sentence is one element.
            joined = role == "listitem" or not name.partition(" ")[2].islower()
            return scope.then("get_by_role", role).then("filter", has_text=self.text(name, joined=joined))
        if role == "row" and " | " in name:
            # A row's name also has those of its buttons, which the outline puts on lines of their own.
            cells = [self._source(cell.strip()) for cell in name.split("|") if cell.strip()]
            return scope.then("get_by_role", role, name=Pattern(_bounded(name, " (.* )?".join(cells))))
        if is_whole and role != "row" and self._source(name) == escape(name) and not name.endswith("…"):
            return scope.then("get_by_role", role, name=name, exact=True)
        return scope.then("get_by_role", role, name=self.text(name))

    def text(self, text: str, *, joined: bool = False) -> Value:
        """Part of an element's text. `joined` text may be of several elements, with no spaces between."""
        source = _bounded(text, self._source(text))
        if source == escape(text.removesuffix("…")) and not (joined and " " in text):
            return text.removesuffix("…")
        # Playwright evens out the white space only for a string.
        return Pattern(re.sub(r" ?(?<!\\)\.\+ ?", ".+", source).replace(" ", r"\s*"))

    def _source(self, text: str) -> str:
        # The outline ends a long text with an ellipsis.
        return ".+".join(map(escape, self._values.fixed_parts(text.removesuffix("…"))))


def _is_css(part: str) -> bool:
    return bool(_CSS.match(part)) and part not in _ROLES


def _bounded(text: str, source: str) -> str:
    """So that "1 item" is not found in "11 items", nor "Total: 9" in "Total: 90"."""
    start = r"(?<!\d)" if source[:1].isdigit() else ""
    ends_in_a_count = source[-1:].isdigit() and not re.search(r"\d[.,]\d\d$|…$", text)
    return start + source + (r"(?!\d)" if ends_in_a_count else "")
