from base64 import b64decode, b64encode

# One pixel. What follows its end is ignored, and has base64 that looks like a token.
PIXEL = b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
PNG = PIXEL + bytes(-len(PIXEL) % 3) + b64decode("+eyJhbGciOiJIUzI1NiJ9ab+" * 400)
DATA = b64encode(PNG).decode()
IMAGE = {"type": "image", "mimeType": "image/png", "data": DATA}
SVG = {"type": "image", "mimeType": "image/svg+xml", "data": b64encode(b"<svg onload='alert(1)'/>").decode()}
