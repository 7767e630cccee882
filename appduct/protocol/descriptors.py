"""What an app says about a tool or an event.

Constraints are checked on decoding: use `read_tool` and `read_event` to check a descriptor.
"""

from typing import Annotated

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from appduct.protocol.jsontext import ABSENT, Reader, compact, is_object
from appduct.protocol.limits import MAX_TEXT_LENGTH
from appduct.protocol.text import GROUP_PATTERN, TOOL_NAME_PATTERN, check_length

Text = Annotated[str, Meta(min_length=1, max_length=MAX_TEXT_LENGTH)]
ToolName = Annotated[str, Meta(pattern=rf"^{TOOL_NAME_PATTERN}\Z")]
Group = Annotated[str, Meta(pattern=rf"^{GROUP_PATTERN}\Z")]


class Annotations(Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    read_only_hint: bool | UnsetType = UNSET
    destructive_hint: bool | UnsetType = UNSET
    idempotent_hint: bool | UnsetType = UNSET


class ToolDescriptor(Struct, omit_defaults=True, gc=False):
    name: ToolName
    description: Text
    input_schema: Raw = ABSENT
    output_schema: Raw = ABSENT
    annotations: Annotations | UnsetType = UNSET
    timeout_ms: int | float | UnsetType = UNSET
    group: Group | UnsetType = UNSET
    # The SDK's own tool, and not the app's.
    builtin: bool = False

    def __post_init__(self) -> None:
        check_length("description", self.description, MAX_TEXT_LENGTH)
        self.input_schema = _schema("input_schema", self.input_schema)
        self.output_schema = _schema("output_schema", self.output_schema)
        if self.timeout_ms is not UNSET:
            if self.timeout_ms < 1 or self.timeout_ms % 1:
                raise ValueError("`timeout_ms` must be a positive integer")
            self.timeout_ms = int(self.timeout_ms)


class EventDescriptor(Struct, omit_defaults=True, gc=False):
    name: Text
    description: Text
    payload_schema: Raw = ABSENT

    def __post_init__(self) -> None:
        check_length("name", self.name, MAX_TEXT_LENGTH)
        check_length("description", self.description, MAX_TEXT_LENGTH)
        self.payload_schema = _schema("payload_schema", self.payload_schema)


def _schema(field: str, raw: Raw) -> Raw:
    if not raw:
        return ABSENT
    if not is_object(raw):
        raise ValueError(f"`{field}` must be an object")
    return Raw(compact(raw))


read_tool = Reader[ToolDescriptor](ToolDescriptor).read
read_event = Reader[EventDescriptor](EventDescriptor).read
