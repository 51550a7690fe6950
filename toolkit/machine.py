"""Describe this computer, for a report's provenance."""

import functools
import os
import platform
import re
from pathlib import Path


@functools.cache
def hardware() -> str:
    # On Linux, platform.processor() does not give the model.
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    processor = model[1] if model else platform.processor() or platform.machine()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}"
