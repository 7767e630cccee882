"""A config file as a JavaScript module: what it imports, what it exports, and where that is written."""

from collections import Counter

from tree_sitter import Node

from appduct.setup.changes import NotEditable
from appduct.setup.source import Source, descendants, part, parts, text

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_WRAPPERS = (
    "parenthesized_expression",
    "satisfies_expression",
    "as_expression",
    "non_null_expression",
    "await_expression",
)
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")


def callee(node: Node) -> str:
    return text(part(node, "function")) if node.type == "call_expression" else ""


def arguments(call: Node) -> list[Node]:
    return parts(part(call, "arguments"))


class Module(Source):
    def __init__(self, saved: bytes) -> None:
        super().__init__(saved)
        self._statements = [node for node in parts(self.root) if node.type != "hash_bang_line"]
        self._nodes = list(descendants(self.root))
        self.has_import_syntax = any(
            node.type in ("import_statement", "export_statement") for node in self._statements
        )

    def uses(self, name: str) -> list[Node]:
        return [node for node in self._nodes if node.type in _NAMES and text(node) == name]

    def mention_of(self, package: str) -> Node | None:
        """The string that names it in an `import` or a `require`."""
        strings = (node for node in self._nodes if node.type == "string")
        return next((node for node in strings if text(node)[1:-1] == package), None)

    def quoted(self, words: str) -> str:
        quotes = Counter(text(node)[0] for node in self._nodes if node.type == "string")
        quote = "'" if quotes["'"] > quotes['"'] else '"'
        return f"{quote}{words}{quote}"

    def add_import(self, names: str, package: str) -> None:
        """`names` is `name` or `{ name }`."""
        named = self.quoted(package)
        line = (
            f"import {names} from {named}" if self.has_import_syntax else f"const {names} = require({named})"
        )
        if any(text(statement).endswith(";") for statement in self._statements):
            line += ";"
        last = None
        for statement in self._statements:
            if not _belongs_at_the_top(statement):
                break
            last = statement
        if last:
            self.insert(self.end_with_comments(last), f"\n{line}")
            return
        # A JSDoc comment stays with the statement that it describes.
        first = self._statements[0]
        while (before := first.prev_sibling) and text(before).startswith("/**"):
            first = before
        self.insert(first.start_byte, f"{line}\n\n")

    def exported(self) -> Node:
        """The default export, or the last value of `module.exports`."""
        for statement in reversed(self._statements):
            if statement.type == "export_statement":
                if any(child.type in ("default", "=") for child in statement.children):
                    return parts(statement)[-1]
                for named in descendants(statement):
                    is_alias = named.type == "export_specifier" and text(named).split()[1:] == [
                        "as",
                        "default",
                    ]
                    if is_alias and not statement.child_by_field_name("source"):
                        return part(named, "name")
            elif mentions := [node for node in descendants(statement) if text(node) == "module.exports"]:
                assignment = mentions[0].parent
                if (
                    assignment
                    and assignment.type == "assignment_expression"
                    and assignment.parent == statement
                ):
                    return part(assignment, "right")
                break
        raise NotEditable("it has no plain `export default` or `module.exports =`")

    def value_of(self, node: Node, *, kept: str = "") -> Node:
        """Looks through types, brackets and variables. Nothing may later replace the property `kept`."""
        seen = set()
        while node not in seen:
            seen.add(node)
            if node.type in _WRAPPERS:
                node = parts(node)[0]
            elif node.type == "type_assertion":
                node = parts(node)[-1]
            elif node.type in _NAMES:
                node = self._declared_value(text(node), kept) or node
        return node

    def _declared_value(self, name: str, kept: str) -> Node | None:
        """None unless the name has one declaration in the whole file, and keeps that value."""
        values = []
        for use in self.uses(name):
            parent = use.parent
            assert parent
            if parent.type in ("variable_declarator", "function_declaration") and part(parent, "name") == use:
                values.append(parent if parent.type in FUNCTIONS else parent.child_by_field_name("value"))
            elif _may_replace(use, parent, kept):
                return None
        return values[0] if len(values) == 1 else None


def _belongs_at_the_top(statement: Node) -> bool:
    """An import, a variable that is a `require`, or "use strict"."""
    if statement.type in ("lexical_declaration", "variable_declaration"):
        return any(
            callee(node) == "require" for node in descendants(statement, stop_at=(*FUNCTIONS, "object"))
        )
    return statement.type == "import_statement" or [node.type for node in parts(statement)] == ["string"]


def _may_replace(use: Node, parent: Node, kept: str) -> bool:
    """Whether this use of a name binds it anew, or could set its property `kept`."""
    if (
        "parameter" in parent.type
        or "pattern" in parent.type
        or parent.child_by_field_name("parameter") == use
    ):
        return True
    if parent.type == "arguments" and parent.parent:
        return callee(parent.parent) == "Object.assign"
    is_kept = parent.type == "member_expression" and text(part(parent, "property")) == kept
    target = parent if is_kept or parent.type == "subscript_expression" else use
    assignment = target.parent
    return bool(assignment and "assignment" in assignment.type and part(assignment, "left") == target)
