"""A QR code as text."""

import io


def qr_text(link: str) -> str:
    """Two rows of modules to a line. The light modules are the ones drawn, as for a dark background."""
    import segno

    drawn = io.StringIO()
    segno.make_qr(link, error="L").terminal(drawn, compact=True)
    return drawn.getvalue().rstrip("\n")
