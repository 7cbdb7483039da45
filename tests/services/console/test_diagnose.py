"""In the screening network a positive test has a likelihood ratio of 4.5, on prior odds of 1/9."""

import pytest
from playwright.sync_api import expect

from tests.services.adapters.charts import publish
from tests.services.console.browsing import star_bif
from tests.services.samples import screening_bif


def probability(console, name="yes"):
    classes = console.page.get_by_role("list", name="Probabilities").get_by_role("listitem")
    return classes.filter(has_text=name).locator("strong")


def record(console, subject):
    console.press("Record case")
    console.page.get_by_label("Patient reference").fill(subject)
    console.confirm("Record")


def cases(api, model):
    stored = api.get(f"/v1/predictions?model={model}")["items"]
    return [(case["subject"], case["record"]) for case in reversed(stored)]


def test_findings_move_the_answer_and_only_recording_stores_it(console, api, screening):
    page, stored = console.page, f"/v1/predictions?model={screening}"
    console.open(f"diagnose/{screening}")
    expect(probability(console)).to_have_text("10.0%")
    expect(page.get_by_text("not a certified medical device")).to_be_visible()

    console.choose("first", "positive")
    expect(probability(console)).to_have_text("33.3%")
    expect(console.region("Reasons")).to_contain_text("23.3")
    expect(console.region("Next best test")).to_contain_text("second")
    console.check_access()
    assert api.get(stored)["items"] == []

    record(console, "bed 7")
    expect(page.get_by_text("Recorded for bed 7")).to_be_visible()
    expect(page.get_by_role("button", name="Record case")).to_be_disabled()
    assert cases(api, screening) == [("bed 7", {"first": "positive"})]


def test_a_recorded_case_passes_nothing_on_to_the_next_patient(console, api, screening):
    page = console.page
    console.open(f"diagnose/{screening}")
    console.choose("first", "positive")
    record(console, "bed 7")
    expect(page.get_by_role("radio").first).to_be_disabled()
    console.check_access()

    console.press("Amend")
    expect(page.get_by_text("amending the case for bed 7")).to_be_visible()
    console.choose("second", "positive")
    console.press("Record case")
    expect(page.get_by_role("dialog")).to_contain_text("firstpositivesecondpositive")
    console.confirm("Record")
    expect(page.get_by_text("Recorded for bed 7")).to_be_visible()

    console.press("New patient")
    expect(probability(console)).to_have_text("10.0%")
    console.choose("itch", "no")
    console.press("Record case")
    console.confirm("Record")

    expect(page.get_by_text("Recorded.")).to_be_visible()
    assert cases(api, screening) == [
        ("bed 7", {"first": "positive"}),
        ("bed 7", {"first": "positive", "second": "positive"}),
        (None, {"itch": "no"}),
    ]


def test_a_recorded_case_shows_the_answer_that_was_stored(console, api, screening):
    console.open(f"diagnose/{screening}", api.with_new_key(screening, "predict", site=screening))
    console.choose("first", "positive")
    expect(probability(console)).to_have_text("33.3%")
    api.put(f"/v1/models/{screening}/sites/{screening}", {"prevalence": {"yes": 0.5, "no": 0.5}})

    record(console, "bed 7")

    expect(probability(console)).to_have_text("81.8%")  # odds of 4.5


@pytest.mark.parametrize("subjects", [["bed 7"], ["bed 7", "bed 8"]])
def test_a_case_whose_reply_was_lost_is_stored_once_for_each_reference(
    console, api, screening, subjects
):
    def lose_reply(route):
        route.fetch()
        route.abort()

    console.open(f"diagnose/{screening}")
    console.choose("first", "positive")
    console.page.route("**/predict", lose_reply, times=1)
    record(console, "bed 7")
    expect(console.page.get_by_role("alert")).to_contain_text("cannot be reached")

    console.page.get_by_label("Patient reference").fill(subjects[-1])
    console.confirm("Record")

    expect(console.page.get_by_text(f"Recorded for {subjects[-1]}")).to_be_visible()
    assert [subject for subject, _ in cases(api, screening)] == subjects


def test_a_case_on_its_way_cannot_seem_to_be_cancelled(console, screening):
    console.open(f"diagnose/{screening}")
    console.choose("first", "positive")
    console.page.route("**/predict", lambda route: None)

    record(console, "bed 7")
    expect(console.page.get_by_role("button", name="Cancel")).to_be_disabled()
    console.page.keyboard.press("Escape")

    assert console.page.get_by_role("dialog").is_visible()


def test_a_typed_value_that_is_not_read_as_a_number_says_so(console, api, name):
    page = console.page
    console.open(f"diagnose/{publish(api, name)}")
    glucose, form = page.get_by_role("textbox", name="glucose"), console.region("Findings")
    expect(console.region("Diagnosis")).to_contain_text("these are the base rates")
    expect(page.locator(".decision")).to_have_count(0)

    glucose.fill("130.5")
    expect(probability(console, "diabetes")).to_have_text("57.1%")  # odds of 12/9
    expect(page.locator(".decision")).to_contain_text("positive")

    glucose.fill("130,5")
    expect(form).to_contain_text("Use a decimal point")
    expect(page.get_by_role("main")).not_to_contain_text("%")

    glucose.fill("n/a")
    expect(form).to_contain_text("This value means unknown")
    expect(probability(console, "diabetes")).to_have_text("10.0%")


def test_overwhelming_findings_are_never_shown_as_a_certainty(console, api, name):
    """Odds of 1e20 are a probability of exactly 1 in floating point."""
    api.import_network(name, star_bif(1).replace("0.2, 0.8;", "1e-21, 1.0;"), "disease")
    console.open(f"diagnose/{name}")
    console.choose("sign_0000", "present")
    expect(probability(console)).to_have_text(">99.9%")
    expect(console.page.get_by_role("main")).not_to_contain_text("100.0%")

    console.page.goto(f"{api.url}/#/network/{name}")
    console.page.get_by_role("button", name="present").click()
    expect(console.region("disease")).to_contain_text("yes>99.9%no<0.1%")


def test_the_keyboard_alone_reaches_and_sets_a_finding(console, screening):
    page = console.page
    console.open(f"diagnose/{screening}")
    expect(probability(console)).to_have_text("10.0%")
    expect(page.get_by_role("radiogroup")).to_have_count(4)

    # The skip link, the model, the version, New patient, a field, and from Unknown to positive.
    for key in ("Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)

    expect(probability(console)).to_have_text("33.3%")


def test_findings_that_cannot_be_leave_no_probability_on_show(console, screening):
    console.open(f"diagnose/{screening}")
    console.choose("itch", "yes")
    expect(probability(console)).to_have_text("42.3%")  # 0.033 against 0.045

    console.choose("rash", "none")

    expect(console.page.get_by_role("alert")).to_contain_text("itch")
    expect(console.page.get_by_role("main")).not_to_contain_text("%")
    expect(console.page.get_by_role("button", name="Record case")).to_be_disabled()
    console.check_access()


def test_a_late_reply_does_not_replace_a_newer_one(console, screening):
    page, held = console.page, []
    console.open(f"diagnose/{screening}")
    expect(probability(console)).to_have_text("10.0%")
    page.route("**/explore", lambda route: held.append(route), times=1)
    with page.expect_request("**/explore"):
        console.choose("first", "positive")
    for stale in (page.locator(".classes"), console.region("Reasons").locator(".about")):
        expect(stale).to_have_css("opacity", "0.25")
    expect(page.get_by_role("button", name="Record case")).to_be_disabled()

    console.choose("second", "positive")
    expect(probability(console)).to_have_text("69.2%")
    held[0].fulfill(response=held[0].fetch())

    console.press("Record case")
    expect(probability(console)).to_have_text("69.2%")


def test_a_lost_connection_clears_the_answer_until_it_is_tried_again(console, screening):
    console.open(f"diagnose/{screening}")
    expect(probability(console)).to_have_text("10.0%")
    console.page.route("**/explore", lambda route: route.abort(), times=1)

    console.choose("first", "positive")
    expect(console.page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(probability(console)).to_have_count(0)

    console.press("Try again")
    expect(probability(console)).to_have_text("33.3%")


def test_a_form_keeps_its_version_until_another_is_chosen(console, api, screening):
    console.open(f"diagnose/{screening}")
    expect(probability(console)).to_have_text("10.0%")
    api.import_network(screening, screening_bif(prevalence=0.5), "disease")

    console.choose("first", "positive")
    expect(probability(console)).to_have_text("33.3%")

    console.page.goto(f"{api.url}/#/diagnose/{screening}@2")
    expect(probability(console)).to_have_text("50.0%")
    console.page.get_by_label("Version").select_option(f"{screening}@1")
    expect(probability(console)).to_have_text("10.0%")
    expect(console.page.get_by_text("is not in production")).to_be_visible()


def test_a_page_left_open_learns_of_a_promotion_and_takes_it_up_for_the_next_patient(
    console, api, screening
):
    console.page.clock.install()
    console.open(f"diagnose/{screening}")
    console.choose("first", "positive")
    expect(probability(console)).to_have_text("33.3%")
    api.import_network(screening, screening_bif(prevalence=0.5), "disease")

    console.wait_minutes_for(console.page.get_by_text(f"{screening}@1 is not in production"))
    expect(probability(console)).to_have_text("33.3%")

    console.press("New patient")
    expect(probability(console)).to_have_text("50.0%")


def test_one_field_in_a_thousand_is_found_by_name(console, api, name):
    api.import_network(name, star_bif(1000), "disease")
    console.open(f"diagnose/{name}")

    console.page.get_by_label("Find a field").fill("0987")
    expect(console.page.locator(".field")).to_have_count(1)
    console.choose("sign_0987", "present")

    expect(probability(console)).to_have_text("30.8%")  # odds of 4/9
    console.press("sign_0000", console.region("Next best test"))
    expect(console.page.locator("#field-sign_0000 input:checked")).to_be_focused()
