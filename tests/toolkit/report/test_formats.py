import csv
import html
import io
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from toolkit.report import latex_text
from toolkit.report.files import render_files
from toolkit.report.latex import render_latex
from toolkit.report.model import build_report
from toolkit.report.spreadsheets import results_csv
from toolkit.report.terminal import render_terminal
from toolkit.results import FitWarning

NAMES = ("my_clf", "R&D 10%", "<b>x</b>", "a|b", "=1+1", "$x^", "$y$ *z*", "[1] \\é", "支持 λ")
needs_latex = pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not installed")


@pytest.fixture(scope="module")
def awkward(make_results):
    results = make_results(
        NAMES,
        ("../A b", "../a/B"),
        partitions=("2", "4"),
        classes=("<i>", "b"),
        reference="a|b",
        select_on="test",
    )
    report = build_report(results)
    return report, list(render_files(report))


@pytest.fixture(scope="module")
def files(awkward):
    return {path: content.decode() for path, content in awkward[1] if not path.endswith(".pdf")}


def cells_of(page):
    """The text of each table cell, less marks."""
    cells = re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", page)
    return {html.unescape(re.sub("<[^>]*>", "", cell)).rstrip("†~+- ") for cell in cells}


def compile_latex(folder, document):
    (folder / "main.tex").write_text(document)
    run = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "main.tex"],
        cwd=folder,
        capture_output=True,
    )
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, log
    assert not re.search("Overfull|Float too large", log), log
    assert (folder / "main.pdf").stat().st_size


def test_names_and_numbers_are_the_same_in_every_format(awkward, files):
    report, _ = awkward
    scores = {cell.text for row in report.score_tables[0].rows for cell in row[1:]}
    terminal = render_terminal(report, 80, colour=False)
    markdown = MarkdownIt().enable(["table", "strikethrough"]).render(files["report.md"])
    for text in (*NAMES, *scores):
        assert text in terminal
        assert latex_text.escape(text) in files["tables.tex"]
    assert {*NAMES, *scores} <= cells_of(markdown)
    assert {*NAMES, *scores, "<i>"} <= cells_of(files["report.html"])
    assert "<b>x</b>" not in markdown + files["report.html"]


def test_figures_show_names_as_typed(files):
    figures = [content for path, content in files.items() if path.endswith(".svg")]
    assert len(figures) == 10
    for figure in figures:
        text = "".join(ElementTree.fromstring(figure).itertext())
        assert all(name in text for name in NAMES)


def test_figure_paths_are_safe_and_distinct(awkward):
    figures = [(path, content) for path, content in awkward[1] if "/" in path]
    assert len(dict(figures)) == len(figures) == 20
    assert all(re.fullmatch(r"figures/[a-z0-9-]+\.(svg|pdf)", path) for path, _ in figures)
    assert all(content.startswith(b"%PDF") for path, content in figures if path.endswith(".pdf"))


def test_every_output_says_that_selecting_on_test_rows_is_optimistic(awkward, files):
    assert [path for path, content in files.items() if "optimistic" not in content] == []
    assert "optimistic" in render_terminal(awkward[0], 80, colour=False)


def test_the_page_fetches_nothing(files):
    addresses = re.findall(r'(?:src|href)="([^"]*)"', files["report.html"])
    assert addresses
    assert all(address.startswith(("data:", "#")) for address in addresses)


def test_spreadsheets_get_no_formula_but_keep_negative_numbers(files):
    for name in ("results.csv", "significance.csv"):
        cells = {cell for row in csv.reader(io.StringIO(files[name])) for cell in row}
        assert "'=1+1" in cells
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells)
    assert pd.read_csv(io.StringIO(files["significance.csv"])).difference.min() < 0


def test_results_csv_is_the_table_at_full_precision(make_results):
    results = make_results(status={("wine", "nn", 0): "error"})
    results.scores.loc[1, "message"] = "first\r=2+2"
    header, *rows = csv.reader(io.StringIO(results_csv(build_report(results)).decode(), newline=""))
    assert header == list(results.scores)
    assert rows == [
        ["" if pd.isna(value) else str(value) for value in row] for row in results.scores.to_numpy()
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"names": ("only",)},
        {"names": ("only",), "datasets": "abcde", "splits": 1},
        {"splits": 1, "status": {("wine", "nn", 0): "timeout"}, "metrics": ("accuracy", "kappa")},
        {"splits": 1, "status": {("wine", name, 0): "error" for name in ("svm", "nn")}},
        {"splits": 2, "status": {("wine", name, n): "pending" for name in ("svm", "nn") for n in (0, 1)}},
        {"status": {("wine", "nn", 0): "error"}, "reference": "nn", "test": "bayesian"},
        {
            "datasets": "xy",
            "accuracy": {"svm": [1.0] * 5, "nn": [1.0] * 5},
            "classes": tuple("abcdefghijklmno"),
        },
        {
            "datasets": "vwxyz",
            "splits": 2,
            "accuracy": {"svm": [1, 1], "nn": [0.5, 0.5]},
            "posthoc": "nemenyi",
        },
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_degenerate_studies_are_reported_without_nan(make_results, options):
    report = build_report(make_results(**options))
    texts = [content.decode() for path, content in render_files(report) if not path.endswith(".pdf")]
    assert report.conclusion
    for text in [*texts, render_terminal(report, 80, colour=True)]:
        assert not re.search(r"\b(nan|inf)\b", re.sub('base64,[^"]*', "", text), re.IGNORECASE)


def test_the_same_results_give_the_same_bytes(make_results):
    first, second = (list(render_files(build_report(make_results()))) for _ in range(2))
    assert first == second


def test_the_terminal_fits_its_width_and_tells_each_problem_once(make_results):
    long_name = "".join(f"part{n}" for n in range(15))
    failing = {(dataset, "a\x1b[31m", 0): "error" for dataset in "xyz"}
    results = make_results(("a\x1b[31m", "支持向量机", long_name), "xyz", status=failing)
    results = replace(results, warnings=(FitWarning(long_name, "no_convergence", 7, 3),))
    text = render_terminal(build_report(results), 80, colour=False)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "part14" in text
    assert "\x1b" not in text
    assert text.count("<broken>") == text.count("no_convergence") == 1


def test_the_terminal_needs_no_plotting_or_templates():
    code = "import sys, toolkit.report.terminal; print({'matplotlib', 'jinja2', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_latex_bolds_the_best_and_underlines_the_undetected(make_results):
    accuracy = {"a": [0.9, 0.91, 0.92], "b": [0.8, 0.99, 0.85], "c": [0.1, 0.12, 0.11]}
    text = render_latex(build_report(make_results("abc", splits=3, accuracy=accuracy, reference="a")))
    assert re.findall(r"\\(textbf|underline)\{(\d+)", text) == [("textbf", "91"), ("underline", "88")]


@needs_latex
def test_latex_compiles_inside_a_paper(files, tmp_path):
    (tmp_path / "tables.tex").write_text(files["tables.tex"])
    characters = " ".join(
        latex_text.escape(chr(code)) for code in (*range(0x250), *range(0x370, 0x420), 0x1F600)
    )
    body = rf"\listoftables\input{{tables}} \raggedright {characters} \typeout{{THE END}}"
    compile_latex(
        tmp_path, rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    assert b"THE END" in (tmp_path / "main.log").read_bytes()


@needs_latex
def test_large_latex_tables_are_split_to_fit_the_page(make_results, tmp_path):
    names = [*(f"METHOD {n}" for n in range(24)), "W" * 60]
    results = make_results(names, [*(f"set {n}" for n in range(39)), "long name " * 8], splits=2)
    compile_latex(tmp_path, render_latex(build_report(results)))
