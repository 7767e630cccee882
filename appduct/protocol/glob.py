"""The event-name pattern: `*` is any run of characters, and every other character is itself."""


class Glob:
    __slots__ = ("_middle", "head", "is_exact", "pattern", "tail")

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.is_exact = "*" not in pattern
        parts = pattern.split("*")
        self.head, self.tail = parts[0], parts[-1]
        self._middle = [part for part in parts[1:-1] if part]

    def matches(self, name: str) -> bool:
        if self.is_exact:
            return name == self.pattern
        start, end = len(self.head), len(name) - len(self.tail)
        if start > end or not name.startswith(self.head) or not name.endswith(self.tail):
            return False
        # The leftmost place for each part leaves the most room for the rest, so nothing backtracks.
        for part in self._middle:
            found = name.find(part, start, end)
            if found < 0:
                return False
            start = found + len(part)
        return True
