builtin: true
about: A civil court's docket, as its clerks see it.
system: |
  You assist the clerk of a civil court.
  1. Check a case's status before docketing a filing. A closed case takes none: name its judge, who can reopen it.
  2. Give no legal advice.
missing: "The register has no {record} {value}."
records:
  judge: {id: "J##", name: person, courtroom: "#@", _count: 4}
  case:
    number: "29-CV-####"
    caption: [Abara v. Linden, Moss v. Tiller, Quinn v. Harbor Freightways, Reyes v. Oakes, Stroud v. Patel, Voss v. Keane,
      Whit v. Amory,
      Yoon v. Carrow, Dane v. Ferris, Ito v. Marsh]
    judge: -> judge
    status: [open, open, closed]
    fees_due_usd: 150..600 by 25
    _count: 10
  filing:
    id: 100000..999999
    case: -> case
    title: [Motion to compel, Witness list, Notice of appearance, Reply brief, Exhibit index, Proof of service, Expert report,
      Jury demand]
    pages: 2..48
    _count: 6
  hearing: {id: "HR-####", case: -> case, date: date 7..11, _if: case.status = open, _count: 7}
tools:
  search_cases: {list: case, by: party?~caption judge_id?=judge, show: number caption, doc: Search by party or judge.}
  case_summary: {get: case, by: case_no=number, show: number caption status fees_due_usd judge judge_name=judge.name,
    doc: A case's cover sheet.}
  list_judges: {list: judge, doc: The bench and its courtrooms.}
  docket_sheet: {list: filing, by: case_no=case, results: table, doc: A case's filings.}
  docket_filing: {create: filing, with: case_no=case title pages, reply: "Entered as document {id}.", doc: Enter a filing.}
  list_hearings: {list: hearing, by: case_no?=case date?, doc: The calendar.}
  set_hearing: {create: hearing, with: case_no=case date, doc: Add a hearing.}
  continue_hearing: {update: hearing, by: hearing_id=id, with: new_date=date, doc: Move a hearing to a later date.}
  receipt_fee: {update: case, by: case_no=number, with: usd-fees_due_usd receipt_key?=@key, show: number,
    doc: Record a fee payment.}
  reassign_case: {update: case, by: case_no=number, with: judge_id=judge, doc: Transfer a case to another judge.}
  local_rules: {reply: Filings close at 16:30. Briefs may run to 50 pages., doc: Summary of the local rules.}
tasks:
  fees:
    pick: c = case; m = 50..150 by 25
    say: ["What fees are due on {c.number}?", "counsel is asking what's owed in {c.number}"]
    do: case_summary(case_no=c)
    tell: c.fees_due_usd
    reply: The fees due on {c.number} are ${c.fees_due_usd}.
    then: {say: "They've handed over ${m}. Receipt it.", do: "receipt_fee(case_no=c, usd=m)",
      reply: "I recorded the ${m} payment on {c.number}."}
  file:
    pick: c = case; n = new filing
    say: ['Docket "{n.title}", {n.pages} pages, in {c.caption}.',
      'Received at the counter for {c.caption}: "{n.title}" ({n.pages} pages). Enter it.']
    do: search_cases(party=c.caption); case_summary(case_no=c)
    cases:
      - {if: c.status = closed, refuse: true, tell: c.judge.name,
         reply: 'I did not docket "{n.title}", because {c.caption} is closed. Judge {c.judge.name} can reopen it.'}
      - do: docket_filing(case_no=c, title=n.title, pages=n.pages)
        reply: '"{n.title}" ({n.pages} pages) is entered on the docket in {c.caption}.'
  room:
    pick: c = case if status = open
    say: ["Which courtroom is {c.caption} heard in?",
      "A witness for {c.caption} is lost. Which courtroom should I send them to?"]
    do: search_cases(party=c.caption); case_summary(case_no=c); list_judges()
    tell: c.judge.courtroom
    reply: "{c.caption} is heard in courtroom {c.judge.courtroom}, before Judge {c.judge.name}."
  hearing:
    pick: c = case if status = open; d = date 14..18
    say: ["Set a hearing in {c.number} for {d}.", "chambers wants {c.number} on the calendar for {d}, as an additional hearing"]
    do: set_hearing(case_no=c, date=d)
    reply: A hearing in {c.number} is set for {d}.
  adjourn:
    pick: h = hearing; d = date 21..25
    say: ["Move the {h.date} hearing in {h.case.caption} to {d}.",
      "By order, {h.case.caption} is continued from {h.date} to {d}. Update it."]
    do: search_cases(party=h.case.caption); list_hearings(case_no=h.case); continue_hearing(hearing_id=h, new_date=d)
    reply: I moved that hearing in {h.case.caption} to {d}.
  retire:
    pick: a = judge; b = judge if id != a.id; cs = all case where judge = a
    say: ["Judge {a.name} is retiring. Transfer all their cases, closed ones too, to Judge {b.name}.",
      "Reassign every case of Judge {a.name}, whatever its status, to Judge {b.name}."]
    do: list_judges(); search_cases(judge_id=a); reassign_case(case_no=cs, judge_id=b)
    reply: "Judge {a.name}'s cases are all transferred to Judge {b.name}: {cs.caption}."
  pages:
    pick: f = filing
    say: ['How many pages is the "{f.title}" in {f.case.number}?',
      'Copy request: page count of "{f.title}", case {f.case.number}?']
    do: docket_sheet(case_no=f.case)
    tell: f.pages
    reply: The "{f.title}" in {f.case.number} runs to {f.pages} pages.
  recuse:
    pick: a = case if status = open; b = case if status = open and judge = a.judge and number != a; j = judge if id != a.judge
    say: ["By order of the chief judge, {a.caption} and {b.caption} go to Judge {j.name}. Please transfer them.",
      "reassign {a.caption} and {b.caption} to Judge {j.name}"]
    do: list_judges(); search_cases(party=a.caption); search_cases(party=b.caption); reassign_case(case_no=a, judge_id=j);
      reassign_case(case_no=b, judge_id=j)
    reply: Both {a.caption} and {b.caption} are now assigned to Judge {j.name}.
