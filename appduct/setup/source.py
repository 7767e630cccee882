"""Adds text to JavaScript, TypeScript or JSON at a parser's offsets, so that every other byte stays."""

import codecs
import re
from collections.abc import Iterator

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from appduct.setup.changes import NotEditable

_PARSER = Parser(Language(tree_sitter_typescript.language_typescript()))


def line_end(saved: bytes) -> bytes:
    found = re.search(rb"\r\n|\n|\r", saved)
    return found[0] if found else b"\n"


def with_lines(saved: bytes, lines: list[str]) -> bytes:
    """A text file with a paragraph added to its end."""
    end = line_end(saved)
    if saved.removeprefix(codecs.BOM_UTF8).strip():
        saved += end if saved.endswith((b"\n", b"\r")) else end * 2
    return saved + b"".join(line.encode() + end for line in lines)


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def parts(node: Node) -> list[Node]:
    """Its children, without punctuation and comments."""
    return [child for child in node.named_children if not child.is_extra]


def part(node: Node, name: str) -> Node:
    """A child that the grammar requires."""
    child = node.child_by_field_name(name)
    assert child, f"A {node.type} has no {name}."
    return child


def descendants(node: Node, *, stop_at: tuple[str, ...] = ()) -> Iterator[Node]:
    waiting = parts(node)[::-1]
    while waiting:
        yield (child := waiting.pop())
        if child.type not in stop_at:
            waiting += parts(child)[::-1]


def key_of(member: Node) -> str | None:
    """The name of an object's member. None for a spread, or a name that is computed."""
    key = member.child_by_field_name("key") or member.child_by_field_name("name") or member
    if key.type in ("spread_element", "computed_property_name"):
        return None
    return text(key)[1:-1] if key.type == "string" else text(key)


class Source:
    """In text that is added, a newline and a tab become the file's own line end and indentation."""

    def __init__(self, saved: bytes, *, is_json: bool = False) -> None:
        if b"\0" in saved:
            raise NotEditable("it is not in UTF-8")
        self._bom = codecs.BOM_UTF8 if saved.startswith(codecs.BOM_UTF8) else b""
        # Alone, braces would be a block of statements.
        self._around = (b"(", b"\n)") if is_json else (b"", b"")
        self._code = self._around[0] + saved.removeprefix(self._bom) + self._around[1]
        self._line_end = line_end(saved)
        self._edits: list[tuple[int, int, bytes]] = []
        self.root = _PARSER.parse(self._code).root_node
        if self.root.has_error:
            raise NotEditable("it could not be parsed")
        members = (
            member for node in descendants(self.root) if node.type == "object" for member in parts(node)
        )
        indents = (self._indent(member) for member in members if self._starts_line(member))
        self._one_indent = min(filter(None, indents), key=len, default="  ")

    def edited(self) -> bytes:
        code, copied = b"", 0
        for start, end, added in sorted(self._edits, key=lambda edit: edit[0]):
            code, copied = code + self._code[copied:start] + added, end
        code += self._code[copied:]
        if _PARSER.parse(code).root_node.has_error:
            raise NotEditable("the edit would break it")
        return self._bom + code.removeprefix(self._around[0]).removesuffix(self._around[1])

    def insert(self, offset: int, added: str, indent: str = "") -> None:
        self._edits.append((offset, offset, self._styled(added, indent)))

    def replace(self, node: Node, added: str) -> None:
        self._edits.append((node.start_byte, node.end_byte, self._styled(added, self._indent(node))))

    def wrap(self, node: Node, before: str, after: str) -> None:
        self.insert(node.start_byte, before)
        self.insert(node.end_byte, after)

    def add_item(self, container: Node, item: str, *, after: Node | None) -> None:
        """Adds to an array or an object, laid out like its other items. With no `after`, it goes first."""
        items = parts(container)
        if not items:
            self._fill(container, item)
            return
        neighbour = after or items[0]
        has_own_line = self._starts_line(neighbour)
        indent = self._indent(neighbour)
        if not has_own_line:
            item = re.sub(r"\n\t*", " ", item)
        if after is None:
            self.insert(neighbour.start_byte, f"{item},\n" if has_own_line else f"{item}, ", indent)
            return
        comma = after.next_sibling
        while comma and comma.is_extra:
            comma = comma.next_sibling
        if not has_own_line:
            self.insert(after.end_byte, f", {item}")
        elif comma and comma.type == ",":
            self.insert(self.end_with_comments(comma), f"\n{item},", indent)
        else:
            self.insert(after.end_byte, ",")
            self.insert(self.end_with_comments(after), f"\n{item}", indent)

    def append(self, container: Node, item: str) -> None:
        self.add_item(container, item, after=next(reversed(parts(container)), None))

    def end_with_comments(self, node: Node) -> int:
        """Where it ends, with the comments that follow on its line."""
        while (after := node.next_sibling) and after.is_extra and not self._starts_line(after):
            node = after
        return node.end_byte

    def _fill(self, container: Node, item: str) -> None:
        indent, last, closing = self._indent(container), *container.children[-2:]
        indented = f"\n{item}".replace("\n", "\n\t")
        if self._starts_line(closing):
            self.insert(last.end_byte, indented, indent)
        else:
            self.insert(last.end_byte, item if container.type == "array" else f"{indented}\n", indent)

    def _styled(self, added: str, indent: str) -> bytes:
        return added.replace("\t", self._one_indent).encode().replace(b"\n", self._line_end + indent.encode())

    def _line_before(self, node: Node) -> bytes:
        start = max(self._code.rfind(end, 0, node.start_byte) for end in (b"\n", b"\r")) + 1
        return self._code[start : node.start_byte]

    def _starts_line(self, node: Node) -> bool:
        return not self._line_before(node).strip()

    def _indent(self, node: Node) -> str:
        line = self._line_before(node)
        return line[: len(line) - len(line.lstrip())].decode()
