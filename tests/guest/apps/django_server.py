"""Django under gunicorn, with a log that shows each traceback."""

import logging

import guest

# isort: split
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

CASE = {
    "command": "-m gunicorn django_server:site --bind fd://{fd} --log-level warning",
    "visits": ["/", "/broken", "/missing/page"],
    "signal": "SIGTERM",
    "steps": ["", "broken"],
    "logs": ["KeyError: 'broken'"],
    "is_slow": True,
}


def page(request, name=""):
    guest.step(name)
    return HttpResponse({"": "home"}[name])


logging.basicConfig()
settings.configure(ROOT_URLCONF=__name__, SECRET_KEY="test", ALLOWED_HOSTS=["*"])
urlpatterns = [path("", page), path("<name>", page)]
site = get_wsgi_application()
