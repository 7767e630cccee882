"""The `--input` of a call. It is checked here, and sent with the digits that were written."""

import json
import os
import sys
from typing import NoReturn

from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_FRAME_BYTES, MAX_REQUEST_BYTES

# UTF-16 takes twice the bytes that the request will.
_MOST_BYTES = 2 * MAX_REQUEST_BYTES


def read_input(source: str) -> bytes:
    origin = "--input"
    try:
        if source == "-":
            origin, saved = "The input on stdin", sys.stdin.buffer.read(_MOST_BYTES + 1)
        elif source.startswith("@"):
            origin = f"The input file {source[1:]}"
            with open(os.path.expanduser(source[1:]), "rb") as file:
                saved = file.read(_MOST_BYTES + 1)
        else:
            saved = os.fsencode(source)
        return _checked(saved)
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    except UnicodeError:
        cause = "is not UTF-8 or UTF-16 text. Save it as UTF-8"
    except json.JSONDecodeError as error:
        cause = f"is not JSON: {error}"
        if origin == "--input":
            cause += """. Quote it as in --input '{"sku": "A1"}', or name a file as @FILE"""
    except RecursionError:
        cause = "is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise AppductError("validation_error", f"{origin} {cause}.")


def _checked(saved: bytes) -> bytes:
    if len(saved) > _MOST_BYTES:
        raise ValueError(f"is too large: a call holds at most {MAX_FRAME_BYTES} bytes")
    text = saved.decode(json.detect_encoding(saved))
    if not text.strip():
        raise ValueError("is empty. For no arguments, leave --input out")
    if not isinstance(json.loads(text, parse_int=len, parse_float=len, parse_constant=_refuse), dict):
        raise ValueError("""must be a JSON object, such as {"sku": "A1"}""")
    return text.strip().encode()


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"is not JSON: {constant} is not a JSON number")
