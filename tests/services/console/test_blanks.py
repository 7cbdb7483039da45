from playwright.sync_api import expect

from tests.services.samples import QUICK, flu_cohort


def test_a_measurements_blank_state_is_ticked_and_typed_over(console, api, name):
    table = flu_cohort()
    table.loc[::3, "temperature"] = None
    api.train(table, model=name, variables={"temperature": {"blank": "not taken"}}, **QUICK)
    console.open(f"diagnose/{name}")
    tick = console.page.get_by_role("checkbox", name="not taken")
    value = console.page.get_by_role("textbox", name="temperature")

    tick.check()
    expect(value).to_have_value("not taken")
    console.check_access()

    value.fill("39")
    expect(tick).not_to_be_checked()
