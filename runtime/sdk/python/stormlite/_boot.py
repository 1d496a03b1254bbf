# Run with `python -c`. The package's source comes down the pipe, so nothing needs to be installed, and its version is
# always the worker's. Old interpreters must be able to parse this file, to say that they are too old.
# ruff: noqa: E402
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("stormlite needs Python 3.9 or later, and this is " + sys.version.split()[0])
# The user's folder joins the path only once the standard modules that we need are loaded.
sys.path[:] = [folder for folder in sys.path if folder]
sys.dont_write_bytecode = True

import importlib.machinery
import marshal
import os

INCOMING, OUTGOING = 3, 4


class EmbeddedPackage:
    def __init__(self, sources):  # type: (dict[str, str]) -> None
        self.sources = sources

    def find_spec(self, name, *_):  # type: (str, object) -> importlib.machinery.ModuleSpec | None
        if name not in self.sources:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=name == "stormlite")  # type: ignore[arg-type]

    def create_module(self, _spec):  # type: (object) -> None
        return None

    def exec_module(self, module):  # type: (object) -> None
        names = vars(module)
        names["__file__"] = "<stormlite>/" + names["__name__"]
        exec(compile(self.sources[names["__name__"]], names["__file__"], "exec"), names)


if __name__ == "__main__":
    os.set_inheritable(INCOMING, False)
    os.set_inheritable(OUTGOING, False)
    incoming = os.fdopen(INCOMING, "rb", 1 << 16)
    _, sources = marshal.loads(incoming.read(int.from_bytes(incoming.read(4), "little")))
    sys.meta_path.insert(0, EmbeddedPackage(sources))

    from stormlite._main import main

    main(incoming, os.fdopen(OUTGOING, "wb"), sources)
