from playwright.sync_api import expect

from priora.study import load_study
from priora.study.definition import read_study
from tests.services.samples import SLOW, flu_cohort

COLUMN, STATE, CLASS = "<img src=x onerror=alert(1)>", "<b>yes</b>", "<i>flu</i>"


def table_file(text, name="Flu ward.csv"):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


def test_a_table_becomes_a_model_in_production_and_its_markup_stays_text(console, api, name):
    page, cohort = console.page, flu_cohort()
    cohort = cohort.assign(antiviral=cohort.age.where(cohort.diagnosis == "flu") % 3)
    cohort = cohort.replace({"yes": STATE, "flu": CLASS})
    cohort = cohort.rename(columns={"cough": COLUMN, "sex": "__proto__"})

    def check_text(within):
        expect(within.get_by_text(COLUMN).first).to_be_attached()
        expect(within.locator("img[src=x], b:text-is('yes'), i:text-is('flu')")).to_have_count(0)

    console.open("train")
    page.get_by_label("Drop a table").set_input_files(table_file(cohort.to_csv(index=False)))
    expect(page.get_by_label("Model name")).to_have_value("Flu-ward")
    page.get_by_label("Diagnosis column").select_option("diagnosis")
    expect(page.get_by_text("gives the label away")).to_contain_text("antiviral")
    page.get_by_label("Use ward").uncheck()
    page.get_by_label("Positive class").select_option(CLASS)
    page.get_by_label("Model name").fill(name)
    page.get_by_label("Description").fill("null: # made up\nfor a test")
    page.get_by_text("Method").click()
    page.get_by_label("Folds").fill("2")
    check_text(page)
    console.check_access()
    written = read_study(console.download("Download study"))
    console.press("Train")

    expect(page.get_by_role("heading", name=f"{name}@1")).to_be_visible(timeout=300_000)
    check_text(page.frame_locator("iframe"))
    assert api.get(f"/v1/models/{name}@1")["provenance"]["study"] == written
    study = load_study(written)
    assert (study.positive, study.ignore, study.validation.folds) == (CLASS, ("ward",), 2)
    console.check_access()
    console.press("Promote")
    console.confirm("Promote")
    expect(page.get_by_role("dialog")).to_contain_text(f"{name}@1 is in production")
    console.confirm("Close")

    page.get_by_role("link", name="See the network").click()
    expect(page.get_by_role("group", name=COLUMN)).to_contain_text(STATE)
    expect(page.get_by_role("columnheader", name="Strength")).to_be_visible()
    check_text(page)

    page.get_by_role("link", name="Diagnose").click()
    expect(page.get_by_text("made up")).to_be_visible()
    console.choose(COLUMN, STATE)
    console.choose("__proto__", "Male")
    temperature = page.get_by_role("textbox", name="temperature")
    temperature.fill("38")
    record = {COLUMN: STATE, "__proto__": "Male", "temperature": 38}
    served = api.post(f"/v1/models/{name}/explore", {"record": record, "include": ["interval"]})
    low, high = served["interval"][CLASS].values()
    answer = page.get_by_role("list", name="Probabilities")
    expect(answer).to_contain_text(f"{served['probabilities'][CLASS]:.1%}{low:.1%} to {high:.1%}")
    expect(console.region("Reasons")).to_contain_text("__proto__")
    check_text(page)

    temperature.fill("38 or so")
    expect(temperature).to_have_attribute("aria-invalid", "true")
    expect(answer).to_have_count(0)


def test_a_file_that_cannot_be_read_says_why_and_can_be_read_another_way(console):
    page = console.page
    console.open("train")
    latin = table_file("") | {"buffer": "température,grippe\n38,oui\n37,non\n".encode("latin-1")}

    page.get_by_label("Drop a table").set_input_files(latin)
    expect(page.get_by_role("alert")).to_contain_text("encoding")
    console.check_access()
    page.get_by_label("Encoding").fill("latin-1")
    console.press("Try again")

    expect(console.row("température")).to_be_visible()


def test_a_job_is_watched_and_cancelled(console, api, name):
    job = api.submit(flu_cohort(), model=name, **SLOW)
    console.open(f"train/{job['id']}")
    expect(console.page.get_by_role("progressbar")).to_be_visible()

    console.press("Cancel training")

    expect(console.page.get_by_text("published nothing")).to_be_visible()
    assert api.ended(job)["state"] == "cancelled"
