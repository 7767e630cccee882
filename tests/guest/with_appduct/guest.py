"""What each app imports in the runs with appduct."""

import os

from appduct.app import App, ObserveRequests

app = App(os.environ["GUEST_NAME"])
app.register_event("step", "The app got this far.")
app.observe()
app.connect()


def add_middleware(api):
    api.add_middleware(ObserveRequests)


def step(payload):
    app.post_event("step", payload)
