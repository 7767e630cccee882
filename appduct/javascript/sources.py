"""Which files build the JavaScript package. setup.py runs this file, so it imports nothing of appduct."""

from pathlib import Path

# Where a wheel has them, laid out as in the repository.
CARRIED = Path(__file__).with_name("carried")

_PATTERNS = (
    "package.json",
    "package-lock.json",
    "sdk/js/tsconfig*.json",
    "sdk/js/scripts/*",
    "sdk/js/src/**/*",
)


def source_names(root: Path) -> list[str]:
    """Their paths from `root`, without the hidden files that editors and file managers leave."""
    found = (path for pattern in _PATTERNS for path in root.glob(pattern))
    return sorted(
        path.relative_to(root).as_posix() for path in found if path.is_file() and path.name[0] != "."
    )


def read_sources() -> dict[str, bytes]:
    """Each file by its path. An editable install has them in its checkout."""
    root = CARRIED if CARRIED.is_dir() else Path(__file__).parents[2]
    # Git on Windows checks files out with CRLF, and a teammate there must build the same package.
    return {name: (root / name).read_bytes().replace(b"\r\n", b"\n") for name in source_names(root)}
