"""Rules of the source tree that no compiler checks."""

import re
from collections import defaultdict

import pytest

from harness import ROOT


@pytest.mark.quick
def test_no_two_headers_define_a_type_of_one_name():
    """The linker would silently give both of them the inline members of one, such as its destructor."""
    headers = defaultdict(list)
    for header in [path for folder in ("net", "runtime", "cmd") for path in (ROOT / folder).rglob("*.hpp")]:
        namespaces = []
        for line in header.read_text().splitlines():
            if opening := re.fullmatch(r"namespace (\S+) {", line):
                namespaces.append(opening[1])
            elif line.startswith("}  // namespace"):
                namespaces.pop()
            elif definition := re.match(r"(?:class|struct|enum class) (\w+) .*{", line):
                headers["::".join([*namespaces, definition[1]])].append(str(header.relative_to(ROOT)))
    assert "stormlite::Ledger" in headers
    assert {name: paths for name, paths in headers.items() if len(paths) > 1} == {}
