"""An ASGI app, one of whose requests fails."""

from guest import step

CASE = {
    "command": "-m uvicorn uvicorn_server:api --fd {fd} --lifespan off --ws none --no-use-colors",
    "visits": ["/", "/broken"],
    "signal": "SIGTERM",
    "status": -15,
    "steps": ["/", "/broken"],
    "logs": ["KeyError: '/broken' (Exception in ASGI application)"],
}


async def api(scope, receive, send):
    step(scope["path"])
    body = {"/": b"home"}[scope["path"]]
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": body})
