"""A whole Django project, whose template has the tag as docs/2-guides/relay.md says."""

import os
from pathlib import Path

from django.conf import settings
from django.core.management import execute_from_command_line
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.static import serve

from appduct.app import App

settings.configure(
    DEBUG=True,
    ROOT_URLCONF=__name__,
    SECRET_KEY="a",
    ALLOWED_HOSTS=["*"],
    MIDDLEWARE=["django.middleware.security.SecurityMiddleware"],
    INTERNAL_IPS=["127.0.0.1"],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "DIRS": [Path(__file__).with_name("templates")],
            "OPTIONS": {"context_processors": ["django.template.context_processors.debug"]},
        }
    ],
)
get_wsgi_application()
app = App("api")
app.observe()
app.connect()
views, reports = [], []


def page(request, name):
    views.append(name)
    response = render(request, f"{name}.html", request.GET.dict())
    if policy := request.GET.get("policy"):
        response["Content-Security-Policy"] = policy
    return response


def checkout(request):
    return HttpResponse(request.GET.dict()["zip"])


urlpatterns = [
    path("<name>.html", page),
    path("static/<path>", serve, {"document_root": Path(__file__).with_name("static")}),
    path("checkout", checkout),
    path("report", lambda request: HttpResponse(reports.append(request.body.decode()))),
    path("seen", lambda request: JsonResponse({"views": views, "reports": reports})),
    path("pid", lambda request: HttpResponse(os.getpid())),
]

if __name__ == "__main__":
    execute_from_command_line()
