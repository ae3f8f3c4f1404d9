import base64
import hashlib
import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.image import imread
from sklearn.cluster import DBSCAN

import veche
from veche.report import render, render_inline

pytestmark = pytest.mark.any_cpu

WINE = Path(__file__).parents[2] / "examples" / "wine.csv"


def parse(analysis):
    return BeautifulSoup(render(analysis), "html.parser")


def words(node):
    return " ".join(node.get_text(" ").split())


def section(page, title):
    return page.find("h2", string=title).parent


def blobs(n=120, d=3, k=2):
    return np.random.default_rng(0).normal(size=(n, d)) + 10 * (np.arange(n) % k)[:, None]


@pytest.fixture(scope="module")
def wine():
    return veche.analyze(WINE, truth="class")


def test_sections_come_in_order(wine):
    assert [heading.text for heading in parse(wine).select("h1, h2")] == [
        "3 clusters in 178 rows",
        "What was done to each column",
        "How many clusters",
        "The clusters",
        "Against the known classes",
        "The picture",
        "How the methods agree",
        "Doubtful and unusual rows",
        "To repeat this analysis",
    ]


def test_cards_state_the_analysis(wine):
    cards, frame = parse(wine).select("article"), pd.read_csv(WINE)
    for card, profile, rule in zip(cards, wine.profiles, wine.rules, strict=True):
        text, row = words(card), profile.typical_rows[0]
        assert f"{profile.size} rows" in text
        assert f"stability {profile.stability:.2f}" in text
        assert str(rule).replace("<=", "≤") in text
        assert f"Typical rows line {row + 2} " in text
        column = profile.traits[0].column
        assert f"{column} {frame[column][row]:g} " in words(card.table)


def test_known_classes_are_crossed_with_the_clusters(wine):
    table = section(parse(wine), "Against the known classes").table
    for name, counts in pd.crosstab(pd.read_csv(WINE)["class"], wine.labels).iterrows():
        assert " ".join([name, *map(str, counts[counts > 0])]) in words(table)


def test_every_figure_has_each_clusters_color(wine):
    page, colors = parse(wine), veche.plot.colors(range(3))
    assert len(page.select("svg")) == 5
    for figure in page.select("svg"):
        assert set(colors) <= {path["color"] for path in figure.select("path")}
    for chip in page.select(".chip"):
        assert colors[int(chip.text)] in chip["style"]
    heat = imread(io.BytesIO(base64.b64decode(page.img["src"].split(",")[1])))[..., 0]
    first = wine.profiles[0].size
    assert heat.shape == (178, 178)
    assert heat[:first, :first].mean() < 0.5 < 0.8 < heat[:first, first:].mean()


def test_the_page_is_closed_and_repeatable(wine):
    html = render(wine)
    assert not re.search(r"<script|<link|https?:|url\(|@import|href=", html)
    assert hashlib.sha256(WINE.read_bytes()).hexdigest() in html
    assert str(WINE.parent) not in html
    again = veche.analyze(WINE, truth="class", n_threads=1)
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(render, [again] * 3)) == {html}


def test_rendering_leaves_matplotlib_alone():
    code = f"import sys, veche; veche.analyze({str(WINE)!r}, 3)._repr_html_(); print(*sys.modules)"
    assert "matplotlib" not in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_a_notebooks_styles_stay_inside(wine):
    fragment = BeautifulSoup(render_inline(wine), "html.parser")
    assert [tag.name for tag in fragment.find_all(recursive=False)] == ["style", "div"]
    sheet = re.sub(r"/\*.*?\*/|\([^()]*\)|@media[^{]*\{", "", fragment.style.text)
    selectors = [
        one.strip() for rule in re.findall(r"([^{}]+)\{", sheet) for one in rule.split(",")
    ]
    assert len(selectors) > 50
    assert all(selector.startswith(".veche") for selector in selectors)


def test_cells_stay_text_and_ignored_ones_stay_out(tmp_path):
    markup, group = "<x-tag a='\">{{7*7}}&lt;", np.arange(120) % 2
    frame = pd.DataFrame(blobs(), columns=[markup, "身長", "вес\u202e"])
    frame["kind" + markup] = frame["known" + markup] = np.where(group, markup, "plain")
    frame["name"] = [f"<x-tag>{i}" for i in range(120)]
    frame["private"] = [f"secret{i}" if i % 3 else str(i) for i in range(120)]
    frame.to_csv(path := tmp_path / "a&lt;b.csv", index=False)

    def broken(X, n_clusters):
        raise RuntimeError(markup)

    analysis = veche.analyze(
        path, 2, ignore=["private"], truth="known" + markup, members=["kmeans", broken]
    )
    page = parse(analysis)
    assert page.find("x-tag") is None
    assert page.title.text.startswith("a&lt;b.csv")
    for title in "What was done to each column", "The clusters", "Against the known classes":
        assert markup in section(page, title).text
    assert f"failed RuntimeError: {markup}" in words(section(page, "How the methods agree"))
    assert f"<x-tag>{analysis.profiles[0].typical_rows[0]}" in page.article.text
    assert "身長" in page.text
    assert not re.search("secret|\u202e", str(page))


def test_odd_rows_have_their_line_and_reason(tmp_path):
    frame = pd.DataFrame(blobs(), columns=["a", "b", "c"])
    frame.loc[10, "b"], frame.loc[20, ["a", "c"]] = 512.5, np.nan
    path = tmp_path / "odd.csv"
    path.write_text("Title\n" + frame.to_csv(index=False))
    page = parse(veche.analyze(path, 2, skip_rows=1, random_state=7))
    rows = words(section(page, "Doubtful and unusual rows"))
    assert re.search(r"line 13 \d 0\.\d\d Far from the other rows: b is 512\.5, where", rows)
    assert re.search(r"line 23 \d 0\.\d\d No value in 2 of 3 columns", rows)
    assert re.search("skip_rows=1 Number of clusters 2 .* Seed 7", words(page.dl))


def test_a_given_number_starts_no_sweep():
    asked = []

    def counted(X, n_clusters):
        asked.append(n_clusters)
        return veche.cluster.kmeans(X, n_clusters)

    page = parse(veche.analyze(blobs(), 2, members=[counted]))
    assert asked == [2]
    assert "The number was given" in section(page, "How many clusters").text


def test_another_number_is_not_passed_off_as_the_best(wine):
    text = words(section(parse(wine.at(5)), "How many clusters"))
    assert "best score is for 3" in text
    assert "shows 5 instead" in text


def test_no_clusters():
    page = parse(veche.analyze(blobs(300, k=1)))
    assert page.h1.text == "No clusters in 300 rows"
    assert "found no clusters" in page.text
    assert not page.select("article, img")


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (blobs(6), {}),
        (blobs(6), {"n_clusters": 6}),
        (blobs(2), {}),
        (blobs(), {"n_clusters": 1, "truth": np.arange(120)}),
        (blobs(d=1), {}),
        (blobs(60, d=300), {"n_clusters": 2}),
        (blobs() * 1e300, {"n_clusters": 2}),
        (blobs(), {"members": [DBSCAN(0.4), "kmeans"]}),
        (pd.DataFrame({"a": [*"xy"] * 20, "b": [*"pq"] * 20}), {"n_clusters": 4}),
        (pd.DataFrame({"a": [*"xxy"] * 20, "b": [*"ppq"] * 19 + [*"pqq"]}), {}),
    ],
)
def test_awkward_tables(table, options):
    analysis = veche.analyze(table, **options)
    page = parse(analysis)
    assert len(page.select("article")) == analysis.n_clusters * (analysis.n_clusters > 1)
    assert page.select(".dots")
    assert not re.search(r"\b(nan|inf|None)\b|\d{15}", str(page.main))


def test_size_is_bounded_with_many_rows_clusters_and_long_names():
    names = ["'" * 3000 + str(j) for j in range(6)]
    frame = pd.DataFrame(blobs(30_000, 6, 60), columns=names)
    analysis = veche.analyze(frame, 60, members=["kmeans"], truth=np.arange(30_000))
    html = render(analysis)
    assert len(html.encode()) < 1_000_000
    assert html.count("<article") == 50
    assert "the 50 largest of 60 clusters" in html
