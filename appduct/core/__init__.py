"""The rules of sessions, registries, events, calls and policy: no sockets, no files, no real clock."""
