"""Ids and tokens. Only a token's hash is ever kept."""

import hashlib
import hmac
import secrets


def new_session_id() -> str:
    while True:
        session_id = secrets.token_urlsafe(12)
        # A command line would read a leading dash as a flag.
        if not session_id.startswith("-"):
            return session_id


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def is_token(token: str, expected_hash: str) -> bool:
    return hmac.compare_digest(token_hash(token), expected_hash)
