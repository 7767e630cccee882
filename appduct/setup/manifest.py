"""What a project's package.json says, and what is installed for it."""

import re
from contextlib import suppress
from pathlib import Path

from appduct.protocol.errors import AppductError
from appduct.state.directory import read_json_object

GROUPS = ("dependencies", "devDependencies", "optionalDependencies")


class Manifest:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.path = directory / "package.json"
        self.fields = read_json_object(str(self.path)) or {}

    def group_of(self, package: str) -> str | None:
        return next((group for group in GROUPS if package in self._group(group)), None)

    def lists(self, *packages: str) -> bool:
        return any(map(self.group_of, packages))

    def wanted(self, package: str) -> str:
        """The range or the path that it asks for."""
        return str(self._group(self.group_of(package) or "").get(package, ""))

    def installed(self, package: str) -> Path | None:
        places = (above / "node_modules" / package for above in (self.directory, *self.directory.parents))
        return next((place for place in places if (place / "package.json").is_file()), None)

    def is_older(self, package: str, major: int) -> bool:
        """False where the version cannot be told, as with `latest` before an install."""
        installed = self.installed(package)
        version = str(Manifest(installed).fields.get("version")) if installed else self.wanted(package)
        found = re.fullmatch(r"[~^=v]?(\d+)[^|]*", version)
        return bool(found and int(found[1]) < major)

    @property
    def is_module(self) -> bool:
        return self.fields.get("type") == "module"

    @property
    def has_workspaces(self) -> bool:
        if "workspaces" in self.fields:
            return True
        # pnpm keeps a single project's settings in this file too.
        settings = self.directory / "pnpm-workspace.yaml"
        return settings.is_file() and bool(
            re.search(rb"(?m)^(\xef\xbb\xbf)?packages:", settings.read_bytes())
        )

    def workspace_root(self) -> "Manifest":
        """This one, outside a workspace."""
        directory = self.directory
        while not (directory / ".git").exists() and directory != directory.parent:
            directory = directory.parent
            # A broken file up there is not this project's.
            with suppress(AppductError):
                if (root := Manifest(directory)).has_workspaces:
                    return root
        return self

    def _group(self, name: str) -> dict[str, object]:
        group = self.fields.get(name)
        return group if isinstance(group, dict) else {}
