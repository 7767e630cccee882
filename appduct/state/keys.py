"""The daemon's private key on disk."""

import os

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from appduct.protocol.errors import AppductError
from appduct.state.directory import write_private
from appduct.system import fix_for_open_file

PrivateKey = ec.EllipticCurvePrivateKey | rsa.RSAPrivateKey


def write_new_key(path: str, *, overwrite: bool = False) -> PrivateKey:
    """Raises OSError, which is FileExistsError for a key that may not be overwritten."""
    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    write_private(path, pem, overwrite=overwrite)
    return key


def load_or_make_key(path: str) -> PrivateKey:
    try:
        if not os.path.lexists(path):
            return write_new_key(path)
        with open(path, "rb") as file:
            if fix := fix_for_open_file(path, os.fstat(file.fileno())):
                raise _unusable(path, f"is open to other users. Run {fix}")
            key = serialization.load_pem_private_key(file.read(), password=None)
    except OSError as error:
        raise _unusable(path, f"cannot be used: {error.strerror}. Check `keyPath`") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise _unusable(path, "is not an unencrypted private key in PEM form") from None
    if isinstance(key, rsa.RSAPrivateKey) and key.key_size >= 2048:
        return key
    if isinstance(key, ec.EllipticCurvePrivateKey) and isinstance(
        key.curve, ec.SECP256R1 | ec.SECP384R1 | ec.SECP521R1
    ):
        return key
    raise _unusable(path, "must be EC P-256, P-384 or P-521, or RSA of 2048 bits or more, for apps to pin it")


def _unusable(path: str, cause: str) -> AppductError:
    return AppductError("validation_error", f"The key {path} {cause}.")
