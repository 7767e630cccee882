"""Which calls may go to an app."""

import re
from typing import Any, NamedTuple, get_args

from msgspec import UNSET, Struct, UnsetType, field

from appduct.protocol.contract import Decision
from appduct.protocol.descriptors import ToolDescriptor
from appduct.protocol.text import ALIAS_PATTERN, TOOL_NAME_PATTERN, quoted

# With these, a caller could press the button behind a tool that it may not call.
_CAN_DO_ANYTHING = "act", "evaluate"
_STRICTNESS = "allow", "prompt", "deny"


class Ruling(NamedTuple):
    decision: Decision
    # Ends the error of a call that is refused, when no rule names its tool.
    advice: str = ""


class Policy(Struct, forbid_unknown_fields=True):
    default: Decision = "allow"
    destructive: Decision | UnsetType = UNSET
    # Checked below, since msgspec's own message would not name the key.
    tools: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.destructive = self.destructive or self.default
        for key, decision in self.tools.items():
            if not re.fullmatch(rf"(\*|{ALIAS_PATTERN})/{TOOL_NAME_PATTERN}", key):
                raise ValueError(f'the `tools` key {quoted(key)} is not "<alias>/<tool>" or "*/<tool>"')
            if decision not in get_args(Decision):
                raise ValueError(f'the `tools` key {quoted(key)} must be "allow", "prompt" or "deny"')

    def decide(self, alias: str, inherited_from: tuple[str, ...], tool: ToolDescriptor) -> Ruling:
        """The rules of the aliases in `inherited_from` can only restrict. There, `*` is every alias."""
        if "*" in inherited_from:
            inherited_from = tuple({key.partition("/")[0] for key in self.tools} - {"*"})
        inherited = {self.tools.get(f"{other}/{tool.name}") for other in inherited_from}
        named: Decision | None = (
            self.tools.get(f"{alias}/{tool.name}")
            or ("deny" if "deny" in inherited else "prompt" if "prompt" in inherited else None)
            or self.tools.get(f"*/{tool.name}")
        )
        if named:
            return Ruling(named)
        if tool.builtin and tool.name in _CAN_DO_ANYTHING:
            return self._strictest({alias, *inherited_from, "*"}, f"{alias}/{tool.name}")
        is_destructive = tool.annotations and tool.annotations.destructive_hint
        return Ruling((self.destructive if is_destructive else None) or self.default)

    def _strictest(self, aliases: set[str], named: str) -> Ruling:
        rules = {"default": self.default, "destructive": self.destructive or self.default}
        rules |= {key: rule for key, rule in self.tools.items() if key.partition("/")[0] in aliases}
        key = max(rules, key=lambda key: _STRICTNESS.index(rules[key]))
        return Ruling(
            rules[key],
            f' It can do whatever the app can, so it gets the strictest rule, "{key}": "{rules[key]}". '
            f'To let it run, add "{named}": "allow" to policy.tools in the daemon\'s config.json.',
        )
