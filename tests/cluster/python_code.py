"""Writes the code of python components for tests."""

import os
import sys
import textwrap

# Set this to try another version of Python.
INTERPRETER = os.environ.get("STORMLITE_TEST_PYTHON", sys.executable)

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
    return {"type": "python", "interpreter": INTERPRETER} | target | options
