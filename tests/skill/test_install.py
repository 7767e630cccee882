import json
import re
import subprocess

from appduct.skill import CONTENT
from tests.support.daemon import BIN

PAGES = {"SKILL.md", "references/cli.md", "references/writing-tools.md"}


def install(cwd, *words):
    done = subprocess.run(
        [BIN / "appduct", "skill", "install", "--json", *words], cwd=cwd, capture_output=True
    )
    return done.returncode, json.loads(done.stdout)


def files_in(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def test_it_goes_to_the_projects_skills_and_starts_no_daemon(tmp_path, state_dir):
    target = tmp_path / ".claude" / "skills" / "appduct"
    assert install(tmp_path) == (0, {"ok": True, "data": {"path": str(target)}})
    assert files_in(target) == PAGES
    assert files_in(state_dir) == {"config.json"}


def test_installing_again_replaces_only_its_own_pages(tmp_path):
    target = tmp_path / "my skills" / "appduct"
    target.mkdir(parents=True)
    for name in "SKILL.md", "notes.md":
        (target / name).write_text("mine")
    assert install(tmp_path, "my skills")[0] == 0
    assert (target / "SKILL.md").read_text() == (CONTENT / "SKILL.md").read_text()
    assert (target / "notes.md").read_text() == "mine"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").write_text("kept")
    code, answer = install(tmp_path, "file")
    assert code == 65
    assert f"{tmp_path / 'file'}" in answer["error"]["message"]
    assert (tmp_path / "file").read_text() == "kept"


def test_an_empty_directory_name_is_refused(tmp_path):
    assert install(tmp_path, "")[0] == 64
    assert not files_in(tmp_path)


def test_the_first_page_is_short_and_leads_to_the_others():
    text = (CONTENT / "SKILL.md").read_text()
    assert re.match(r"---\nname: appduct\ndescription: [^\n:#]{1,1024}\n---\n", text)
    assert len(text.encode()) < 5120
    assert {"SKILL.md", *re.findall(r"\]\(([^)#]+)", text)} == PAGES
