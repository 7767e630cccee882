"""FastAPI under uvicorn, which prints the traceback of a request that passed through our middleware."""

import guest

# isort: split
from fastapi import FastAPI

CASE = {
    "command": "-m uvicorn fastapi_server:api --fd {fd} --ws none --no-use-colors",
    "visits": ["/", "/broken", "/missing/page"],
    "signal": "SIGTERM",
    "status": -15,
    "steps": ["", "broken"],
    "logs": ["KeyError: 'broken'"],
    "is_slow": True,
}

api = FastAPI()
guest.add_middleware(api)


@api.get("/")
@api.get("/{name}")
def page(name: str = ""):
    guest.step(name)
    return {"": "home"}[name]
