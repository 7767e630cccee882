"""Acts on a library once the program has imported it, without importing it for the program."""

import logging
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from appduct.app.stacks import drop_own_frame

Action = Callable[[Any], object]

_waiting: dict[str, list[Action]] = {}


def when_imported(name: str, action: Action) -> None:
    """Calls `action(module)`, now or as the module's import ends."""
    if module := sys.modules.get(name):
        _try(action, module)
        return
    _waiting.setdefault(name, []).append(action)
    if _Finder not in sys.meta_path:
        # A new list, since an import that is under way is going through the old one.
        sys.meta_path = [_Finder, *sys.meta_path]


def _try(action: Action, module: ModuleType) -> None:
    try:
        action(module)
    except Exception as error:
        logging.getLogger("appduct").warning("appduct cannot follow %s: %r", module.__name__, error)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _waiting:
            for finder in sys.meta_path[sys.meta_path.index(_Finder) + 1 :]:
                if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                    spec.loader = spec.loader and _Loader(spec)  # type: ignore[assignment]
                    return spec
        return None


class _Loader:
    """Stands in for a module's loader only until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        try:
            self._loader.exec_module(module)
        except BaseException as error:
            drop_own_frame(error)
            raise
        for action in _waiting.pop(self._spec.name, ()):
            _try(action, module)
