"""The source tree stays one that a newcomer can find their way in. `make lint` checks the direction of imports."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1] / "src" / "logwatch"
MODULES = [path for path in ROOT.rglob("*.py*") if path.suffix in (".py", ".pyx") and not path.stem.startswith("__")]


def test_no_package_is_crowded():
    sizes = Counter(path.parent for path in MODULES)
    assert 0 < sizes[ROOT] <= 6
    assert {folder.name: size for folder, size in sizes.items() if size > 16} == {}


def test_no_two_classes_share_a_name():
    names = Counter(name for path in MODULES for name in re.findall(r"(?m)^(?:cdef )?class (\w+)", path.read_text()))
    assert names["Incident"] == 1
    assert [name for name, times in names.items() if times > 1] == []


def test_one_module_sets_an_incidents_phase_and_one_changes_a_runs_id():
    def writers(pattern):
        return [path.name for path in MODULES if re.search(pattern, path.read_text())]

    assert writers(r"\.phase = ") == ["lifecycle.py"]
    assert writers(r"\brun\.id = |\bRunState\(id|runs\.(put|remove)\(") == ["boundaries.py"]
