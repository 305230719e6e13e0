"""An ambiguous form matches one fact at most, and a number in the wrong unit matches none."""

import pytest

from reflex_factory.verdicts.facts.attribution import given
from reflex_factory.verdicts.facts.mentions import states

DAYS, AMOUNTS = ("2029-03-04", "2029-04-03"), ("1234", "1.234")


@pytest.mark.parametrize(
    ("text", "facts", "meant"),
    [
        ("It is due on 03/04/2029.", DAYS, None),
        ("3-4-2029", DAYS, None),
        ("03/04/29", DAYS, None),
        ("From 03/04/2029 to 03/20/2029.", DAYS, "2029-03-04"),
        ("From 03/04/2029 to 20/04/2029.", DAYS, "2029-04-03"),
        ("03/04/2029, 20/04/2029 and 04/21/2029", DAYS, None),
        ("La cita es el 03/04/2029.", DAYS, "2029-04-03"),
        ("03/04/2029 (March 4, 2029)", DAYS, "2029-03-04"),
        ("03.04.2029", DAYS, "2029-04-03"),
        ("2029/03/04", DAYS, "2029-03-04"),
        ("04/04/2029", ("2029-04-04",), "2029-04-04"),
        ("03/04/2029 at 3 pm", ("2029-03-04T15:00", "2029-04-03T15:00"), None),
        ("There are 1,234.", AMOUNTS, "1234"),
        ("It weighs 1.234 kg.", AMOUNTS, "1.234"),
        ("Hay 1.234 cajas.", AMOUNTS, "1234"),
        ("Hay 1,234 cajas.", AMOUNTS, "1234"),
        ("Saldo: 1.234 €", AMOUNTS, "1234"),
        ("Es sind 1,234 kg zu 2,50 €.", AMOUNTS, "1.234"),
        ("Es sind 1.234 kg zu 2.50 €.", AMOUNTS, "1.234"),
        ('{"note": "das ist gut", "rate": 1.234}', AMOUNTS, "1.234"),
        ("-1,234", ("-1234", "-1.234"), "-1234"),
        ("1.234 million", ("1234000", "1234000000"), "1234000"),
    ],
)
def test_an_ambiguous_form_matches_the_one_fact_that_its_text_means(text, facts, meant):
    assert [fact for fact in facts if states(text, fact)] == ([meant] if meant else [])


def test_a_tools_own_spelling_may_be_read_either_way():
    assert all(states("due: 03/04/2029", day, loosely=True) for day in DAYS)
    assert all(states("stock: 1.234", amount, loosely=True) for amount in AMOUNTS)


# A result that holds 12, with answers that give it and answers that do not, parted by " ¦ ".
KILOS = (
    "12 ¦ 12kg ¦ 12 kilograms ¦ twelve kilos ¦ 12 kg (26 lb) ¦ 12 in all ¦ 12 kilogramos ¦ 12公斤",
    "12 lb ¦ 12lbs ¦ **12** pounds ¦ a 12-pound box ¦ 12 g ¦ 12 libras ¦ 12磅 ¦ twelve ounces",
)
RESULTS = [
    ('{"parcel": "PX-3", "kilos": 12}', *KILOS),
    ('{"weightKg": 12.0}', *KILOS),
    ('{"weight": "12 kg"}', *KILOS),
    ("Weight (kg): 12", *KILOS),
    ("parcel=PX-3 weight_kg=12", *KILOS),
    ('[{"weight": 12, "unit": "kg"}, {"weight": 5, "unit": "lb"}]', *KILOS),
    ('{"weight_kg": 12}', "12 KG", "$12 ¦ 12 litres"),
    ('{"total": 12, "currency": "EUR"}', "€12 ¦ 12,00 € ¦ EUR 12 ¦ 12 items", "$12 ¦ 12 pounds"),
    ("You owe $12.", "12 dollars ¦ USD 12 ¦ $12/month ¦ 12美元", "£12 ¦ 12 EUR ¦ 12 cents ¦ 12%"),
    ('{"fee_usd": 12}', "$12 ¦ US$12", "$12 CAD"),
    ('{"fee_gbp": 12}', "12 pounds ¦ 12 libras", "12 lb"),
    ('{"temp_c": 12}', "12°C ¦ 12 degrees ¦ 12℃", "12°F ¦ 12 degrees Fahrenheit"),
    ('{"delay_minutes": 12}', "12 min ¦ 12m ¦ 12分钟", "12 hours ¦ 12 Stunden"),
    ("Limit: 12 mph", "12 miles per hour", "12 km/h"),
    ('{"temp_min": 12}', "12°C", "13°C"),
    ('{"price_per_kg": 12}', "$12 ¦ 12 euros per kg", "$13"),
    ('{"hours_last_30_days": 12}', "12 hours", "12 days"),
    ('{"overtime_this_week": 12}', "12 hours", "13 hours"),
    ('{"days_overdue": 12}', "12 days", "12 weeks"),
    ('{"price": 12, "unit": "kg"}', "$12", "$13"),
    ('{"weight": 12}', "12 kg ¦ 12 lb", "13 kg"),
]


@pytest.mark.parametrize(("result", "right", "wrong"), RESULTS)
def test_a_number_counts_only_in_the_unit_that_the_tool_gave(result, right, wrong):
    answers = [*right.split(" ¦ "), *wrong.split(" ¦ ")]
    counted = [answer for answer in answers if given(f"It is {answer}.", "12", ["12"], [result])]
    assert counted == right.split(" ¦ ")


@pytest.mark.parametrize("text", ["873 euros", "EUR 873", "873 €", "873 kg"])
def test_an_amount_is_not_matched_in_another_currency(text):
    assert not states(text, "$873")
