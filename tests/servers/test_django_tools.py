"""A tool uses Django's ORM as a view does."""

import pytest

from tests.servers.running import serve

PROJECT = """
import os
from django.conf import settings
from django.core.management import call_command, execute_from_command_line
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpResponse
from django.urls import path
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy
from asgiref.sync import sync_to_async
from appduct.app import App

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["*"],
    INSTALLED_APPS=["django.contrib.contenttypes"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}},
)
get_wsgi_application()
call_command("migrate")
urlpatterns = [path("pid", lambda request: HttpResponse(os.getpid()))]

from django.contrib.contenttypes.models import ContentType

def rows():
    return {"rows": ContentType.objects.values("model"), "texts": [gettext_lazy("Cart"), mark_safe("<b>")]}

def lose_the_database():
    count = ContentType.objects.count()
    connection.connection.close()
    return count

async def rows_async():
    return rows()

async def lose_the_database_async():
    return await sync_to_async(lose_the_database)()

app = App("api")
for tool in rows, rows_async, lose_the_database, lose_the_database_async:
    app.register_tool(tool.__name__, "Uses the ORM.", tool)
app.connect()
execute_from_command_line()
"""


@pytest.mark.parametrize("suffix", ["", "_async"])
def test_it_recovers_from_a_dead_connection_and_returns_djangos_values(daemon, tmp_path, suffix):
    def call(name):
        return daemon.call("tools.call", name=name + suffix, args={})["result"]

    (tmp_path / "project.py").write_text(PROJECT)
    with serve("project.py runserver {port} --noreload", tmp_path):
        assert [call("lose_the_database") for _ in range(5)] == [1] * 5
        assert call("rows") == {"rows": [{"model": "contenttype"}], "texts": ["Cart", "<b>"]}
