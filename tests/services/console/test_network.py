from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.services.console.browsing import TABLET, star_bif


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
