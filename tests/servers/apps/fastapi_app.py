import asyncio
import os
from contextlib import asynccontextmanager

import shop
import uvicorn
from fastapi import FastAPI, Request

from appduct.app import ObserveRequests


@asynccontextmanager
async def lifespan(api):
    api.state.loop = asyncio.get_running_loop()
    yield


api = FastAPI(lifespan=lifespan)
if "NO_MIDDLEWARE" not in os.environ:
    api.add_middleware(ObserveRequests)


@api.api_route("/api/{name:path}", methods=["GET", "POST"])
def view(request: Request):
    return shop.price(dict(request.query_params))


@api.get("/pid")
def pid():
    return os.getpid()


@shop.app.tool
async def is_on_the_servers_loop() -> bool:
    """Whether a pool that the lifespan made could be used here."""
    return asyncio.get_running_loop() is api.state.loop


if __name__ == "__main__":
    uvicorn.run("fastapi_app:api", port=int(os.environ["PORT"]), reload=True)
