"""The agent skill: the pages under `content/`, and their installation."""

from pathlib import Path

from appduct.protocol.errors import AppductError

CONTENT = Path(__file__).with_name("content")


def pages() -> dict[Path, bytes]:
    return {page.relative_to(CONTENT): page.read_bytes() for page in sorted(CONTENT.rglob("*.md"))}


def install(skills_dir: str) -> Path:
    """Writes the skill's own pages over any earlier copy, and returns its directory."""
    target = Path(skills_dir).expanduser().absolute() / "appduct"
    try:
        for name, page in pages().items():
            copy = target / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(page)
    except OSError as error:
        message = f"The skill cannot be written to {error.filename or target}: {error.strerror}."
        raise AppductError("validation_error", message) from None
    return target
