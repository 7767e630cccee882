import re
import subprocess
import sys
from pathlib import Path

from tests.support.daemon import BIN

ROOT = Path(__file__).parents[2]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def test_the_examples_run(state_dir):
    app, script = blocks("python")
    with subprocess.Popen([sys.executable, "-c", app], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shop:
        assert shop.stdout.read(5) == b"Press"
        commands = re.sub(r"^\$ ", f"{BIN}/", blocks("console")[-1], flags=re.MULTILINE)
        shown = subprocess.run(["sh", "-ec", commands], capture_output=True, text=True, check=True).stdout
        subprocess.run([sys.executable, "-c", script], check=True)
        shop.communicate(b"\n")
    assert "checkout_completed { orderId: string }" in shown
    assert shown.count('{"orderId":"A-1"}') == 3
    assert shop.returncode == 0


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("appduct/skill/**/*.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            is_page = target.suffix == ".md" and target.is_file()
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if is_page else []
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
