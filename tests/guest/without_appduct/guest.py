"""What each app imports in the run without appduct, so that its own lines are the same in all runs."""


def add_middleware(api):
    pass


def step(payload):
    pass
