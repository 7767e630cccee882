import re
from pathlib import Path

from appduct.core.phases import TRANSITIONS, Phase

ARCHITECTURE = Path(__file__).parents[2] / "docs/5-internals/architecture.md"


def test_the_docs_draw_the_table_of_transitions():
    diagram = ARCHITECTURE.read_text().partition("stateDiagram-v2")[2].partition("```")[0]
    groups = {
        name: re.findall(r"[A-Z_]{3,}", body)
        for name, body in re.findall(r"state (\w+) \{(.*?)\}", diagram, re.S)
    }
    drawn = {
        (phase, trigger.upper().replace(" ", "_"), target)
        for source, target, trigger in re.findall(r"(\w+) --> (\w+): (.+)", diagram)
        for phase in groups.get(source, [source])
    }
    assert drawn == {
        (phase.name, trigger.name, target.name)
        for phase in Phase
        for trigger, target in TRANSITIONS[phase].items()
    }
