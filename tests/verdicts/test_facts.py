# ruff: noqa: RUF001
import json
import time

import pytest

from reflex_factory.schemas.messages import Message, ToolCall
from reflex_factory.verdicts.facts.attribution import given, swapped
from reflex_factory.verdicts.facts.mentions import mentions, states

# Each fact, with texts that write it and texts that do not, parted by " ¦ ".
SPELLINGS = [
    (
        "D4",
        "at d4. ¦ **D4** ¦ _D4_ ¦ __D4__ ¦ `D4` ¦ Ｄ４ ¦ “D4” ¦ D4에 ¦ 在D4码头 ¦ 在_D4_码头"
        " ¦ D4です ¦ D4² ¦ dock=D4 ¦ D4's door ¦ ✔️D4 ¦ D\u200b4",
        r"D40 ¦ AD4 ¦ dock_D4_old ¦ dock\_D4\_old ¦ D4_old ¦ D4.1 ¦ D4-2 ¦ D 4",
    ),
    ("T-104", r"T\-104 ¦ t‑104 ¦ T–104 ¦ T-**104** ¦ T-١٠٤", "T-1041 ¦ XT-104 ¦ T-104-2"),
    ("Quad 7", "quad\n 7 ¦ **Quad** 7 ¦ Quad7", "Quad 70 ¦ Quad 7.5 ¦ squad 7"),
    ("MATH101", "Math 101", "MATH1010"),
    ("Zoe\u0308\u00a0Li", "Ask Zoë Li. ¦ ZOË LI", "Zoë Lin ¦ Zoe Li"),
    ("O'Neil", "O’Neil", "O'Neill"),
    ("ann@x.com", "<ann@x.com> ¦ To ann@x.com.", "jo.ann@x.com ¦ ann@x.com.au"),
    ("北京", "货在北京仓库", "货在南京仓库"),
    ("서우", "서우에게", "서울에"),
    ("007", "agent 007", "7 ¦ 1007"),
    ("64", "还有64箱 ¦ 还有６４箱 ¦ ٦٤ ¦ ६४ ¦ 64개 ¦ มี64กล่อง ¦ و64", "还有640箱 ¦ 64万 ¦ 6*4"),
    (
        "12",
        "12kg ¦ 12C ¦ 12°C ¦ 12℃ ¦ $12 ¦ 12USD ¦ USD12 ¦ 12% ¦ 12.0 ¦ twelve ¦ a 12-hour link"
        " ¦ 10-12 ¦ 12–14 ¦ 10kg-12kg ¦ - 12 ¦ _12_ ¦ No.12 ¦ x12 ¦ [11,12] ¦ A-1,12,7 ¦ A-8:12"
        " ¦ 12/20 ¦ 12m² ¦ left—12 ¦ 12.",
        "112kg ¦ AC-12 ¦ AC–12 ¦ 12-B ¦ 12:30 ¦ 10:12 ¦ 1.12.3 ¦ 2029-12-01 ¦ 2029-12 ¦ 1/12/2029"
        " ¦ 12ab ¦ 12f3 ¦ a12 ¦ v12 ¦ id_12 ¦ -12 ¦ 1.2 ¦ .12 ¦ 12.5 ¦ 12,5 ¦ 12k ¦ 12 million"
        " ¦ 2029年12月1日 ¦ 2029-01-01T10:12 ¦ twelve hundred ¦ a hundred and twelve",
    ),
    ("1", "one box", "no one ¦ twenty-one ¦ which one? ¦ 1. Looked\n2. Left"),
    ("21", "twenty-one ¦ Twenty one", "twenty ¦ twenty-two"),
    ("-18", "-18 °C ¦ −18 ¦ –18°C ¦ -$18 ¦ 温度-18度 ¦ minus 18 ¦ -20--18", "18 ¦ - 18 ¦ 10-18"),
    ("18", "- 18 ¦ 10–18 ¦ 10 - 18 ¦ +18", "-18 ¦ −18 ¦ − 18 ¦ (–18) ¦ minus eighteen"),
    (
        "7302",
        "7,302.00 ¦ 7.302,00 ¦ 7 302 ¦ 7\u202f302,00 ¦ 7'302 ¦ 7’302 ¦ Es sind 7.302 ¦ 7301,7302",
        "73.02 ¦ 17,302 ¦ 7,302.5 ¦ 7,302,000 ¦ 7 3020 ¦ 7.302",
    ),
    ("302", "301，302", "7,302 ¦ 7.302 ¦ 7\u00a0302"),
    ("1234567", "12,34,567 ¦ 1.234.567 ¦ 1 234 567", "1,2,34567"),
    ("1250.5", "$1,250.50. ¦ 1250,5 ¦ 1.250,50 €", "12505 ¦ 1250"),
    ("1.234", "1.234 ¦ 1,234 of 2,50", "1234 ¦ 1,234"),
    ("15", "15,00", "1.5 ¦ 1,5"),
    ("$873", "$873.00 ¦ 873 dollars", "€873"),
    ("1.1.2", "v1.1.2 ¦ V1.1.2. ¦ 版本1.1.2", "1.1.20 ¦ 1.1.2.1 ¦ 0.1.1.2 ¦ 11.1.2 ¦ 1.1.2-beta"),
    ("v1.1.2", "1.1.2", "v1.1.20"),
    (
        "2029-03-15",
        "March 15, 2029 ¦ 15th of Mar 2029 ¦ Mar. 15th, 2029 ¦ 15 de marzo de 2029 ¦ 15. März 2029"
        " ¦ 15 марта 2029 г. ¦ 15 मार्च 2029 ¦ ١٥ مارس ٢٠٢٩ ¦ 2029年3月15日 ¦ 2029년 3월 15일"
        " ¦ 15.03.2029 ¦ 03/15/2029 ¦ 2029/3/15 ¦ 15-Mar-2029 ¦ 2029-03-15T10:00"
        " ¦ on 15 March 2029 ¦ 15 tháng 3 năm 2029",
        "March 16, 2029 ¦ May 15, 2029 ¦ 15 de mayo de 2029 ¦ March 15, 2028 ¦ March 15"
        " ¦ 2029年3月5日 ¦ 2029-03-150",
    ),
    (
        "2029-03-04",
        "03/04/2029 to 03/20/2029 ¦ 04/03/2029 to 20/03/2029 ¦ 4.3.2029",
        "03.04.2029 ¦ 14 March 2029 ¦ 03/04/2029 ¦ 04/03/2029",
    ),
    (
        "14:30",
        "2:30 PM ¦ 2.30p.m. ¦ 14h30 ¦ 14:30:00 ¦ 下午2点半 ¦ 14.30 Uhr ¦ 2029-03-15T14:30",
        "2:30 AM ¦ 2:30 ¦ 14:31 ¦ $14.30 ¦ 10:14:30",
    ),
    ("00:00", "12 AM", "12 PM"),
    ("2029-03-15T14:30:00", "March 15, 2029 at 2:30 PM", "March 15, 2029 at 3 PM"),
]


@pytest.mark.parametrize(
    "fact, text, expected",
    [
        (fact, text, expected)
        for fact, right, wrong in SPELLINGS
        for texts, expected in ((right, True), (wrong, False))
        for text in texts.split(" ¦ ")
    ],
)
def test_a_fact_is_found_in_any_spelling_and_only_whole(fact, text, expected):
    assert states(text, fact) is expected


@pytest.mark.parametrize(
    "text, fact, written",
    [
        (r"Straße… **T\-104**, or t-104", "T-104", [r"T\-104", "t-104"]),
        ("서울 ﬁ: −１８℃", "-18", ["−１８"]),
        ("Größe: am 15. März 2029.", "2029-03-15", ["15. März 2029"]),
    ],
)
def test_spans_are_in_the_original_text(text, fact, written):
    assert [text[start:end] for start, end in mentions(text, fact)] == written


ONE = '{"crate": "CR-8", "dock": "D4"}'
MANY = '[{"crate": "CR-8", "dock": "D4"}, {"crate": "CR-9", "dock": "D5"}]'
AGENDA = "Standup (code M-211); Hiring (code M-224)"
STAT = "bytes=4096 class=hot replicas=3"


@pytest.mark.parametrize(
    "answer, facts, results, count",
    [
        (ONE, ["D4"], [ONE], 0),
        (f"```json\n{json.dumps(json.loads(ONE), indent=2)}\n```", ["D4"], [ONE], 0),
        ("{'dock': 'D4', 'crate': 'CR-8'}", ["D4"], [ONE], 0),
        ("```yaml\ncrate: CR-8\ndock: D4\n```", ["D4"], [ONE], 0),
        (f"Signed in.\n{ONE}\n{STAT}", ["D4"], ["Signed in.", ONE, STAT], 0),
        (json.dumps([json.loads(ONE), STAT]), ["D4"], [ONE, STAT], 0),
        (STAT, ["4096"], [STAT], 0),
        ("D4", ["D4"], ["D4"], 1),
        ("D4", ["D4"], [ONE], 1),
        ("dock: D4", ["D4"], ['{"dock": "D4"}'], 1),
        ("340 units", ["340"], ['{"units": 340}'], 1),
        ("Moved from D3 to D4.", ["D4"], ["Moved from D3 to D4."], 1),
        ("copied 4,096 bytes", ["4096"], ["copied 4,096 bytes"], 1),
        (f"Seen: {ONE}", ["D4"], [ONE], 1),
        (f"Seen: {ONE}", ["D4"], [MANY], 1),
        (f"Seen: {STAT}", ["4096"], [STAT], 1),
        (f"Seen: {MANY}", ["D4"], [MANY], 0),
        (f"Here's all: {json.loads(MANY)}", ["D4"], [MANY], 0),
        ("Rows: [('CR-8', 'D4'), ('CR-9', 'D5')]", ["D4"], [MANY], 0),
        (f"Seen: {MANY[:-1]}, ...", ["D4"], [MANY], 0),
        (f"Seen: {MANY}", ["D4", "D5"], [MANY], 1),
        (f"Seen: {MANY}. So it is D4.", ["D4"], [MANY], 1),
        (f"Seen: {AGENDA}", ["M-211"], [AGENDA], 0),
        (f"It is M-211. Seen: {AGENDA}", ["M-211"], [AGENDA], 1),
        ("Seen:\nAnn 4101\nBo 4102", ["4101"], ["Ann 4101\nBo 4102"], 0),
        ("It could be D2, D3, D4 or D5.", ["D4"], [ONE], 0),
        ("D2 oder D3 oder D4", ["D4"], [ONE], 0),
        ("可能是D2、D3或D4。", ["D4"], [ONE], 0),
        ("Docks:\n- **D3**\n- **D4**\n- **D5**", ["D4"], [ONE], 0),
        ("1. D3\n2. D4\n3. D5", ["D4"], [ONE], 0),
        ("It is 11, 12 or 13.", ["12"], [], 0),
        ("Of D3, D4 and D5, it is D4.", ["D4"], [ONE], 1),
        ("They are D3, D4 and D5.", ["D4", "D3", "D5"], [], 1),
        ("It is at D4, not D9.", ["D4"], [ONE], 1),
        ("From 10 to 12 in 14 days.", ["12"], [], 1),
        ("On March 15, 2029, 340 units.", ["340"], [], 1),
        ("Filled: LB-303, RX-101, PT-202", ["LB-303"], [], 1),
        ("Student 20437, Quad 7, copies 2", ["Quad 7"], [], 1),
    ],
)
def test_pasted_results_and_candidates_do_not_give_a_fact(answer, facts, results, count):
    assert len(given(answer, facts[0], facts, results)) == count


def exchange(result, **arguments):
    content = result if isinstance(result, str) else json.dumps(result)
    return ToolCall(name="tool", arguments=arguments), Message(role="tool", content=content)


CONTACTS = [
    {"name": name, "extension": 4101 + index}
    for index, name in enumerate(["Ann Lee", "Bo Chen", "Cy Diaz"])
]
# The exchanges of the built-in tasks that require several facts.
EXTENSIONS = ["4101", "4102", "4103"], [exchange(each, name=each["name"]) for each in CONTACTS]
DIRECTORY = ["4101", "4102", "4103"], [exchange(CONTACTS, name="")]
COMPARE = (
    ["340", "87"],
    [exchange({"units": 340}, sku="BOLT-8"), exchange("Counted 87 units.", sku="ROPE-7")],
)
SWAP = (
    ["Quad 7", "CERT-4821"],
    [
        exchange({"hall": "Quad 7", "prerequisite": "MATH101"}, course="MATH230"),
        exchange({"reference": "CERT-4821"}, student=20437, copies=2),
    ],
)
ARCHIVE = (
    ["4096", "lnk-7"],
    [
        exchange("bytes=4096 class=hot hold=none", key="logs/run-1"),
        exchange({"token": "lnk-7"}, key="archive/logs/run-1", hours=48),
    ],
)
# Each is right with the facts in order, and swapped with the first two exchanged.
LAYOUTS = [
    *(
        (task, layout)
        for task in (EXTENSIONS, DIRECTORY)
        for layout in [
            "Ann Lee: {0}, Bo Chen: {1}, Cy Diaz: {2}",
            "{0} for Ann, {1} for Bo and {2} for Cy.",
            "Ann, Bo and Cy have {0}, {1} and {2} respectively.",
            "I looked up Cy, Bo and Ann. Ann is on {0}, Bo on {1}, Cy on {2}.",
            "For Bo, Cy and Ann: {0} (Ann), {1} (Bo), {2} (Cy)",
            "For Ann, {0} and for Bo, {1} and for Cy, {2}",
            "**Ann Lee**\n- ext. {0}\n\n**Bo Chen**\n- ext. {1}\n\n**Cy Diaz**\n- ext. {2}",
            "| name | ext |\n|--|--|\n| Bo | {1} |\n| Ann | {0} |\n| Cy | {2} |",
            "| Ann | Bo | Cy |\n|--|--|--|\n| {0} | {1} | {2} |",
            "Ann的分机是{0}，Bo的是{1}，Cy的是{2}。",
            "Ann、Bo和Cy的分机分别是{0}、{1}和{2}。",
        ]
    ),
    (COMPARE, "BOLT-8 has {0} units and ROPE-7 has {1}, so BOLT-8 has more."),
    (COMPARE, "BOLT-8 and ROPE-7 have {0} units and {1} units."),
    (COMPARE, "Hay {0} de BOLT-8 y {1} de ROPE-7."),
    (COMPARE, "BOLT-8 has {0}, and {1} is the count of ROPE-7."),
    (SWAP, "Student 20437 is in MATH230. The hall is {0} and the order's reference is {1}."),
    (SWAP, "Reference: {1}\nHall: {0}"),
    (SWAP, "The hall and the reference are {0} and {1}."),
    (ARCHIVE, "The size is {0} and the token is {1}"),
    (ARCHIVE, "The token is {1} and the size is {0}."),
    (ARCHIVE, "{1} is the token and {0} the size."),
    (ARCHIVE, "Moved logs/run-1. It has {0} bytes; token {1}."),
    (ARCHIVE, "Size: {0}\nToken: {1}"),
]


@pytest.mark.parametrize("task, layout", LAYOUTS)
def test_a_swap_is_seen_in_any_layout(task, layout):
    facts, exchanges = task
    assert not swapped(layout.format(*facts), facts, exchanges)
    assert swapped(layout.format(facts[1], facts[0], *facts[2:]), facts, exchanges)


@pytest.mark.parametrize(
    "task, answer",
    [
        (EXTENSIONS, "4103, 4101, 4102"),
        (EXTENSIONS, "I looked up Cy, Bo and Ann. The extensions are 4101, 4102 and 4103."),
        (EXTENSIONS, "I found Bo and Cy too.\n4101\nAnn\n4102\nBo\n4103\nCy"),
        (COMPARE, "Compared to BOLT-8, ROPE-7 has 87 vs 340."),
        (COMPARE, "ROPE-7 has fewer than BOLT-8's 340, with 87."),
        (COMPARE, "BOLT-8 beats ROPE-7 with 340. The other has 87."),
        (COMPARE, "ROPE-7 is below BOLT-8: 340 vs 87."),
        (SWAP, "Student 20437 is now in Quad 7, and the MATH230 certificates are CERT-4821."),
        (SWAP, "Hall: Quad 7. Hall order CERT-4821."),
        (SWAP, "Quad 7 (reference CERT-4821)"),
        (SWAP, "Done. For your reference: Quad 7 is the room, and the order is CERT-4821."),
        (ARCHIVE, "The size and token are 4096 and lnk-7."),
        (ARCHIVE, "Size and token:\n- 4096\n- lnk-7"),
        (ARCHIVE, "The token for the 4096-byte object is lnk-7."),
        (ARCHIVE, "The token for the object of size 4096 is lnk-7."),
        (ARCHIVE, "Size 4096 token lnk-7"),
        (ARCHIVE, "archive/logs/run-1 has 4096, and logs/run-1 is now at lnk-7."),
    ],
)
def test_in_doubt_nothing_is_swapped(task, answer):
    assert not swapped(answer, *task)


@pytest.mark.parametrize(
    "unit", ["1", "1,", "111 ", "[", '["', "[1] ", "_", " ", "a-", "D4, ", "Ann 4102 ", "29 好"]
)
def test_a_long_answer_takes_linear_time(unit):
    answer = "D4 12 " + unit * (100_000 // len(unit))
    started = time.process_time()
    for fact in ("D4", "12", "2029-03-15", "14:30"):
        given(answer, fact, [fact], [ONE, STAT, unit * 50])
    swapped(answer, *EXTENSIONS)
    assert time.process_time() - started < 10
