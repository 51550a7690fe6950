"""Faulty plugins, found as installed ones are: by the metadata on sys.path."""

import json
import sys

import pytest
from typer.testing import CliRunner

import toolkit
from toolkit.cli.main import app

HOOK = "from toolkit import *\n@hookimpl\ndef {hook}():\n    {body}\n"


def hook(body, name="toolkit_register_classifiers"):
    return HOOK.format(hook=name, body=body)


def registers(name, estimator="sklearn.dummy:DummyClassifier"):
    return hook(f"return [ClassifierSpec({name!r}, {estimator!r})]")


BROKEN = {
    "raises": ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
    "exits": ("raise SystemExit(3)", "SystemExit: 3"),
    "lacks_module": ("import absent_module", "No module named 'absent_module'"),
    "bad_syntax": ("def f(:", "SyntaxError"),
    "hook_raises": (hook("1 / 0"), "ZeroDivisionError"),
    "wrong_type": (hook("return ['mine']"), "must return a list of named ClassifierSpec"),
    "misspelt_hook": (hook("return []", "toolkit_register_clasifiers"), "toolkit_register_clasifiers"),
    "unmarked": ("def toolkit_register_classifiers(): ...", "@hookimpl"),
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    modules = []

    def install(name, source):
        site, module = tmp_path / name, f"plugin_{name}"
        metadata = site / f"{name}-1.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (metadata / "entry_points.txt").write_text(f"[toolkit]\nmain = {module}\n")
        (site / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(site)
        modules.append(module)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def run(tmp_path):
    def run(*classifiers):
        config = {"datasets": ["iris"], "classifiers": classifiers, "protocol": {"folds": 2}}
        return toolkit.run(config, tmp_path / "out", jobs=1)

    return run


def listed(*options):
    result = CliRunner().invoke(app, ["list", *options])
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_plugin_is_listed_with_its_cause(install, name):
    source, cause = BROKEN[name]
    install(name, source)
    install("sound", registers("mine"))
    listing = json.loads(listed("--json"))
    [broken] = listing["broken"]
    assert broken["plugin"] == f"{name}:main"
    assert cause in broken["cause"]
    assert {"nn", "mine"} <= {each["name"] for each in listing["classifiers"]}
    assert f"Broken plugin {name}:main: {broken['cause']}" in listed()


def test_a_clash_is_listed_under_both_plugins(install):
    install("rival", registers("SVM"))
    listing = json.loads(listed("--json"))
    assert {each["plugin"] for each in listing["broken"]} == {
        "rival:main",
        "classifier-bench:builtin_classifiers",
    }
    assert all("'svm' is claimed by" in each["cause"] for each in listing["broken"])
    assert "svm" not in {each["name"].lower() for each in listing["classifiers"]}


def test_only_configs_that_use_a_faulty_plugin_fail(install, run):
    install("raises", BROKEN["raises"][0])
    install("rival", registers("svm"))
    install("hollow", registers("hollow", "absent_module:Model"))
    install("sound", registers("mine"))
    for name, cause in [("wanted", "no licence"), ("svm", "claimed by"), ("hollow", "absent_module")]:
        with pytest.raises(toolkit.InputError, match=cause):
            run("nn", name)
    assert list(run("nn", "mine").scores.status) == ["ok"] * 4
