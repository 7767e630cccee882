"""Reads a daemon's certificate. It is apart from the transport, since cryptography is slow to load."""

from cryptography import x509

from appduct.protocol.pins import pin_of


def pin_in(certificate: bytes) -> str:
    return pin_of(x509.load_der_x509_certificate(certificate).public_key())
