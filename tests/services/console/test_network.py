from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from priora import Client, demo
from tests.services.console.browsing import TABLET, star_bif
from tests.services.samples import QUICK

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def paired(api):
    """Flu has a chance of 90% if just one of two signs is there, and else of 10%. Fever goes with
    it, the pulse follows the fever, and one temperature is mistyped."""
    rng = np.random.default_rng(0)
    first, second = rng.choice(["no", "yes"], (2, 1500))
    flu = rng.random(1500) < np.where(first != second, 0.9, 0.1)
    temperature = rng.normal(37 + 0.5 * flu, 0.6).round(2)
    pulse = rng.normal(10 * temperature - 290, 8).round()
    temperature[0] = 3712
    findings = {"rash": first, MARKUP: second, "temperature": temperature, "pulse": pulse}
    api.train(
        pd.DataFrame(findings | {"diagnosis": np.where(flu, "flu", "cold")}),
        model="paired",
        **QUICK,
    )
    return "paired"


@pytest.fixture(scope="module")
def als(api):
    client, study = Client(api.url, api.key), demo.ALS | {"model": "als-console", "baselines": []}
    client.wait(client.train(Path(demo.__file__).with_name("als_synthetic.csv"), study))
    return study["model"]


def node(console, name):
    return console.page.get_by_role("group", name=name, exact=True)


def overlap(a, b):
    return all(
        a[start] < b[start] + b[size] and b[start] < a[start] + a[size]
        for start, size in (("left", "width"), ("top", "height"))
    )


def test_an_arcs_influence_is_how_far_it_can_move_its_child(api, screening):
    arcs = api.get(f"/v1/models/{screening}/network")["arcs"]

    influences = {arc["child"]: arc["influence"] for arc in arcs}
    assert influences == pytest.approx({"first": 0.7, "second": 0.7, "rash": 0.4, "itch": 0.9})
    assert {arc["strength"] for arc in arcs} == {None}


def test_a_table_comes_in_pages_with_each_rows_parents(api, name):
    bif = """network two {}
    variable a { type discrete [2] { a0, a1 }; }
    variable b { type discrete [2] { b0, b1 }; }
    variable c { type discrete [2] { yes, no }; }
    probability (a) { table 0.5, 0.5; }
    probability (b) { table 0.5, 0.5; }
    probability (c | a, b) { (a0, b0) .1, .9; (a0, b1) .2, .8;
                             (a1, b0) .5, .5; (a1, b1) .8, .2; }"""
    api.import_network(name, bif, "c")
    path = f"/v1/models/{name}/network"

    first = api.get(f"{path}/table?variable=c&limit=3")
    rest = api.get(f"{path}/table?variable=c&after={first['next']}")

    rows = {" ".join(r["given"]): r["probabilities"][0] for r in first["items"] + rest["items"]}
    assert rows == pytest.approx({"a0 b0": 0.1, "a0 b1": 0.2, "a1 b0": 0.5, "a1 b1": 0.8})
    assert rest["next"] is None
    assert [arc["influence"] for arc in api.get(path)["arcs"]] == pytest.approx([0.5, 0.2])
    assert api.get(f"{path}/table?variable=d", expect=422)["fields"] == ["variable"]


def test_many_findings_are_laid_out_apart_in_a_shape_that_fits_a_screen(api, name):
    api.import_network(name, star_bif(70), "disease")

    graph = api.get(f"/v1/models/{name}/network")

    boxes = [variable["box"] for variable in graph["variables"]]
    assert len(boxes) == 71
    assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
    assert 0.5 < graph["width"] / graph["height"] < 3


def test_a_click_sets_a_finding_and_another_clears_it(console, screening):
    console.open(f"network/{screening}")
    disease, second = node(console, "disease"), node(console, "second")
    positive = node(console, "first").get_by_role("button", name="positive")
    expect(second).to_contain_text("27.0%")

    positive.click()
    expect(disease).to_contain_text("33.3%")
    expect(second).to_contain_text("43.3%")  # a third of 0.9 and two thirds of 0.2
    expect(positive).to_have_attribute("aria-pressed", "true")
    console.check_access()

    positive.press("Space")
    expect(second).to_contain_text("27.0%")
    console.press("rash", node(console, "rash"))
    console.press("Table")
    expect(console.page.get_by_role("dialog").get_by_role("row").nth(1)).to_have_text(
        "yes50.0%30.0%20.0%"
    )


def test_impossible_findings_blank_the_bars(console, screening):
    console.open(f"network/{screening}")

    node(console, "rash").get_by_role("button", name="none").click()
    node(console, "itch").get_by_role("button", name="yes").click()

    expect(console.page.get_by_role("alert")).to_be_visible()
    expect(node(console, "disease")).not_to_contain_text("%")
    console.press("Clear itch: yes")
    expect(node(console, "disease")).to_contain_text("5.8%")  # 0.05 against 0.81


def test_a_large_network_is_searched_dragged_and_zoomed(console, api, name):
    page, sought = console.page, node(console, "sign_0069")
    api.import_network(name, star_bif(70), "disease")
    console.open(f"network/{name}")
    expect(sought).to_be_in_viewport()
    small = sought.bounding_box()["width"]

    page.get_by_label("Find a variable").fill("0069")
    page.keyboard.press("Enter")
    expect(console.region("sign_0069")).to_be_visible()
    before = sought.bounding_box()
    assert before["width"] > 2 * small

    x, y = before["x"] + 50, before["y"] + 40
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 100, y, steps=2)
    page.mouse.up()
    assert sought.bounding_box()["x"] == pytest.approx(before["x"] + 100, abs=1)
    expect(page.get_by_role("button", name="Clear findings")).to_be_disabled()

    page.keyboard.press("+")
    assert sought.bounding_box()["width"] > before["width"]
    console.press("Fit")
    assert sought.bounding_box()["width"] == pytest.approx(small)


def test_a_huge_network_draws_bars_for_the_variables_in_sight(console, api, name):
    api.import_network(name, star_bif(400), "disease")
    console.open(f"network/{name}")

    for sign in ("sign_0000", "sign_0399"):
        console.page.get_by_label("Find a variable").fill(sign)
        node(console, sign).get_by_role("button", name="present").click()

    expect(console.region("disease")).to_contain_text("64.0%")  # odds of 16/9
    assert console.page.locator(".node .state").count() < 400


def test_the_whole_network_stays_in_view_when_a_tablet_is_turned(console, screening):
    console.open(f"network/{screening}")
    expect(node(console, "itch")).to_be_in_viewport(ratio=1)

    console.page.set_viewport_size(TABLET)

    expect(node(console, "itch")).to_be_in_viewport(ratio=1)


def test_network_and_diagnose_show_one_figure_at_the_sites_prevalence(console, api, screening):
    api.put(f"/v1/models/{screening}/sites/north", {"prevalence": {"yes": 0.25}})
    assumed = "Prevalence assumed for north: no 75.0%, yes 25.0%"

    console.open(f"network/{screening}", api.with_new_key(screening, "predict", site="north"))
    node(console, "first").get_by_role("button", name="positive").click()
    expect(console.region("disease")).to_contain_text("60.0%")
    expect(console.region("disease")).to_contain_text(assumed)
    console.check_access()

    console.page.get_by_role("link", name="Diagnose").click()
    console.choose("first", "positive")
    expect(console.region("Diagnosis")).to_contain_text("yes 60.0%")
    expect(console.region("Diagnosis")).to_contain_text(assumed)


def test_a_plate_stands_for_the_arcs_from_the_class_and_the_subtype(api, paired):
    graph = api.get(f"/v1/models/{paired}/network")

    variables = {variable["name"]: variable for variable in graph["variables"]}
    drawn = [{arc["parent"], arc["child"]} for arc in graph["arcs"] if "line" in arc]
    [plate], [pair] = graph["plates"], graph["interactions"]
    assert sorted(drawn, key=sorted) == [{MARKUP, "rash"}, {"diagnosis", "subtype"}]
    assert ({pair["parent"], pair["child"]}, pair["strength"] > 0.9) == ({MARKUP, "rash"}, True)
    assert variables["temperature"]["parents"] == plate["parents"] == ["diagnosis", "subtype"]
    assert plate["caption"] == "Each depends on the diagnosis and the subtype"
    assert [sorted(arrow) for arrow in plate["arrows"]] == [["head", "line"]] * 2
    assert {n for n, v in variables.items() if overlap(v["box"], plate["box"])} == {
        "rash",
        MARKUP,
        "temperature",
        "pulse",
    }
    assert not any(overlap(a["box"], b["box"]) for a, b in combinations(variables.values(), 2))
    # Two normal curves 0.5 / 0.6 deviations apart differ by 2 Φ(0.417) - 1.
    [fever] = [arc for arc in graph["arcs"] if arc["child"] == "temperature"]
    assert fever["influence"] == pytest.approx(0.32, abs=0.06)


def test_a_table_is_listed_for_one_subtype(api, paired):
    path = f"/v1/models/{paired}/network/table?variable="

    rows = api.get(f"{path}temperature")["items"]
    third = api.get(f"{path}temperature&subtype=type+3")["items"]

    assert [row["given"] for row in third] == [["cold", "type 3"], ["flu", "type 3"]]
    assert all(row in rows for row in third)
    for wrong in ("temperature&subtype=type+99", "diagnosis&subtype=type+3"):
        assert api.get(path + wrong, expect=422)["fields"] == ["subtype"]


def test_an_interaction_leads_to_its_curve_and_its_table(console, paired):
    console.open(f"network/{paired}")
    expect(console.page.locator(".arcs .interaction")).to_have_count(1)
    console.check_access()

    console.region("Interactions").get_by_role("button", name=MARKUP).click()
    figures = console.region("Risk curve").locator("dd span")
    expect(figures).to_have_count(4)
    shown = [float(text.rstrip("%")) for text in figures.all_inner_texts()]
    assert shown == pytest.approx([10, 90, 90, 10], abs=5)
    assert console.page.locator("main img").count() == 0
    console.check_access()

    console.page.get_by_label("Split by").select_option("")
    expect(figures).to_have_count(2)
    console.press("Table")
    dialog = console.page.get_by_role("dialog")
    dialog.get_by_label("Subtype").select_option("type 2")
    expect(dialog.get_by_role("row").nth(1)).to_be_visible()
    assert dialog.get_by_role("row").count() <= 5


def test_a_measurement_is_drawn_without_its_far_out_value(console, paired):
    console.open(f"network/{paired}")
    expect(node(console, "temperature")).to_contain_text("about 37.")
    expect(node(console, "temperature")).not_to_contain_text("3700")

    node(console, "temperature").get_by_title("Enter a value").click()

    expect(console.page.get_by_label("Value")).to_be_focused()
    expect(console.region("Risk curve")).to_contain_text("are off the axis")
    expect(console.region("Risk curve").locator("polyline")).to_have_count(1)
    console.check_access()
    console.page.keyboard.type("warm")
    expect(console.page.get_by_role("alert")).to_contain_text("takes a finite number")
    expect(console.region("diagnosis")).not_to_contain_text("%")


def test_a_curve_is_given_the_other_findings_and_the_sites_prevalence(console, api, screening):
    api.put(f"/v1/models/{screening}/sites/north", {"prevalence": {"yes": 0.25}})
    console.open(f"network/{screening}", api.with_new_key(screening, "predict", site="north"))
    console.press("second", node(console, "second"))
    figures = console.region("Risk curve").locator("dd span")
    expect(figures).to_have_text(["60.0%", "4.0%"])  # odds of 1/3, times 4.5 or 1/8

    node(console, "first").get_by_role("button", name="positive").click()

    expect(figures).to_have_text(["87.1%", "15.8%"])  # odds of 3/2, times the same
    expect(console.region("Risk curve")).to_contain_text("no causal effect")


@pytest.mark.parametrize(
    ("model", "target", "typed"),
    [
        ("als", "patient_type", {"age": "61", "parkin": "<2.5"}),
        ("paired", "diagnosis", {"temperature": "37.777"}),
        ("paired", "diagnosis", {"temperature": ">=37.6"}),
    ],
)
def test_network_and_diagnose_agree_on_typed_values(console, api, request, model, target, typed):
    page, model = console.page, request.getfixturevalue(model)
    served = api.post(f"/v1/models/{model}@1/explore", {"record": typed})["probabilities"]
    figures = {name: f"{100 * share:.1f}%" for name, share in served.items()}

    console.open(f"network/{model}")
    for name, value in typed.items():
        console.press(name, node(console, name))
        console.region(name).get_by_label("Value").fill(value)
    expect(console.region(target).locator(".state")).to_have_text(
        list(map("".join, figures.items()))
    )

    page.goto(f"{api.url}/#/diagnose/{model}")
    for name, value in typed.items():
        page.get_by_role("textbox", name=name).fill(value)
    for name, figure in figures.items():
        expect(console.region("Diagnosis")).to_contain_text(f"{name} {figure}")


def test_a_next_test_leads_with_results_that_are_likely(console, paired):
    console.open(f"diagnose/{paired}")
    results = console.page.locator(".test").filter(has_text="temperature").locator(".badge")

    expect(results).to_have_count(2)

    low, high = (float(text.split()[1].rstrip(":")) for text in results.all_inner_texts())
    assert 35.9 < low < 37 < 37.5 < high < 38.6


def test_commands_show_a_curve_and_sum_up_knots(priora, screening, paired):
    curve = priora("curve", screening, "second", "first=positive", "--prevalence", "yes=0.25")
    assert curve.stdout.split("positive")[1].split()[0] == "87.1%"
    assert "P(flu | rash=yes)" in priora("curve", paired, MARKUP, "--by", "rash").stdout
    assert "Did you mean 'second'" in priora("curve", screening, "secnd", code=2).stderr
    assert "about 37." in priora("query", paired).stdout
    assert "near 37." in priora("query", paired, "--target", "temperature").stdout
