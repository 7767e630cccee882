"""`appduct tools`"""

import click

from appduct.cli import options
from appduct.cli.groups import LazyGroup, examples
from appduct.cli.output import succeed
from appduct.cli.remote import read
from appduct.control.rawjson import encode_object, members


@click.group(
    "tools",
    cls=LazyGroup,
    modules={"call": "call"},
    epilog=examples("appduct tools ls", """appduct tools call add_item --input '{"sku": "B2"}'"""),
)
def command() -> None:
    """List, describe and call an app's tools.

    SELECTOR is a session's alias or id. It is needed only when several apps are connected.
    """


@command.command("ls", epilog=examples("appduct tools ls", "appduct tools ls --group cart --filter item"))
@options.selector
@click.option("--group", metavar="GROUP", help="Only this group and its subgroups.")
@click.option("--groups", is_flag=True, help="List the groups, not the tools.")
@click.option("--filter", "text", metavar="TEXT", help="Only tools with TEXT in their name or description.")
@options.limit
@options.offset
@click.option("--full", is_flag=True, help="Show whole descriptions and schemas.")
def list_tools(
    selector: str | None,
    group: str | None,
    groups: bool,
    text: str | None,
    limit: int | None,
    offset: int | None,
    full: bool,
) -> None:
    """List the tools, with their signatures."""
    from appduct.cli import tool_text

    query = {"group": group, "filter": text, "limit": limit, "offset": offset}
    if groups:
        if full or any(value is not None for value in query.values()):
            raise click.UsageError("--groups lists every group, so it takes no other option.")
        found = members(read("tools.list", {"selector": selector, "limit": 1}))
        counts = encode_object({"groups": found["groups"], "total": found["total"]})
        succeed(counts, lambda: tool_text.group_list(counts))
        return
    page = read("tools.list", {"selector": selector, **query})
    succeed(page, lambda: tool_text.tool_list(page, offset, full=full, is_narrowed=bool(group or text)))


@command.command(epilog=examples("appduct tools describe add_item"))
@options.selector
@click.argument("name")
def describe(selector: str | None, name: str) -> None:
    """Show a tool's description and schemas."""
    from appduct.cli import tool_text

    tool = read("tools.describe", {"selector": selector, "name": name})
    succeed(tool, lambda: tool_text.tool_page(tool))
