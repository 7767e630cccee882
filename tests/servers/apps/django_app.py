"""A whole Django project: its settings, its URLs and its `manage.py`."""

import os

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.core.management import execute_from_command_line
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

settings.configure(
    DEBUG="QUIET" not in os.environ, ROOT_URLCONF=__name__, SECRET_KEY="a", ALLOWED_HOSTS=["*"]
)
wsgi, asgi = get_wsgi_application(), get_asgi_application()

import shop  # noqa: E402

urlpatterns = [
    path("api/<path:name>", lambda request, name: HttpResponse(shop.price(request.GET.dict()))),
    path("pid", lambda request: HttpResponse(os.getpid())),
]

if __name__ == "__main__":
    execute_from_command_line()
