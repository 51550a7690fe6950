import time

import psutil
import pytest


class Watch:
    """Follows the fits of a run through the log that `LOG` makes them write: a process id a line."""

    LOG = "import os; print(os.getpid(), file=open(os.environ['FIT_LOG'], 'a'), flush=True)"

    def __init__(self, path):
        self.path = path

    def pids(self):
        return [int(line) for line in self.path.read_text().split()] if self.path.exists() else []

    def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    def until_fits(self, count):
        self.until(lambda: len(self.pids()) >= count)

    def until_gone(self, pids):
        def is_gone(pid):
            try:
                return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        self.until(lambda: all(map(is_gone, pids)), seconds=30)


@pytest.fixture
def watch(tmp_path, monkeypatch):
    monkeypatch.setenv("FIT_LOG", str(tmp_path / "fits.log"))
    return Watch(tmp_path / "fits.log")
