"""The MCP server: eight fixed tools, each of which translates to the daemon's control socket."""
