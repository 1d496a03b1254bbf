"""Writes the code of python components for tests."""

import sys
import textwrap

PRELUDE = """\
import asyncio, os, signal, sys, threading, time
import stormlite
from stormlite import *

def first_time(name="once"):
    try:
        os.mkdir(name)
    except FileExistsError:
        return False
    return True
"""


def python(cluster, code, file="code.py", **options):
    """A component for the function `f` or the class `C` in the code."""
    code = textwrap.dedent(code)
    prelude = PRELUDE if "asyncio" in code else PRELUDE.replace("asyncio, ", "")
    cluster.write(file, prelude + code)
    target = {"class": f"{file}:C"} if "class C(" in code else {"function": f"{file}:f"}
    return {"type": "python", "interpreter": sys.executable} | target | options
