builtin: true
about: Enrolment, visits and adverse events at a clinical trial site.
system: |
  You support the study coordinators. Candidates are known only by screening code.
  Do not enrol anyone younger than the study's minimum age: state their age and that minimum instead.
results: xml
missing: "{record} {value} is not on file at this site"
records:
  study: {protocol: "PR-####", acronym: [BREATHE, HALO, CEDAR, MERIT, ORBIT], min_age_years: [36, 41, 52, 56, 46],
    investigator: person}
  candidate: {code: "SCR-###", age_years: [24, 29, 33, 38, 47, 49, 58, 63, 67, 71], _count: 10}
  subject: {id: "S-#####", study: -> study, arm: treatment | placebo, status: active | active | withdrawn, _count: 14}
  enrolment: {id: "EN####", study: -> study, candidate: -> candidate, _count: 2}
  visit: {id: "V#####", subject: -> subject, date: date 1..25, _if: subject.status = active, _count: 6}
  event: {id: "AE-####", subject: -> subject, term: [headache, nausea, rash, dizziness, fatigue, insomnia], grade: 1..2}
tools:
  edc_find_study: {list: study, by: acronym?~, doc: Studies open at this site.}
  edc_get_candidate: {get: candidate, by: screening_code=code, doc: A candidate's screening data.}
  edc_enrol: {create: enrolment, with: protocol=study screening_code=candidate, doc: Submit an enrolment.}
  edc_list_subjects: {list: subject, by: protocol=study status?, show: id status, doc: "A study's subjects, blinded."}
  edc_withdraw: {update: subject, by: subject_id=id, set: status = withdrawn, show: id status, doc: Record withdrawal of consent.}
  edc_book_visit: {create: visit, with: subject_id=subject date, doc: Schedule a visit.}
  edc_list_visits: {list: visit, by: subject_id=subject, doc: A subject's coming visits.}
  edc_report_event: {create: event, with: subject_id=subject term grade, show: id, doc: Report an adverse event.}
  edc_list_events: {list: event, by: subject_id=subject, lag: true,
    doc: Adverse events. New reports may need a second query to show.}
  edc_reauthenticate: {renew: true, doc: Renew the electronic signature session.}
tasks:
  pi:
    pick: s = study
    say: ["Who is the investigator on {s.acronym}?", "The monitor is asking who leads {s.acronym}."]
    do: edc_find_study(acronym=s.acronym)
    tell: s.investigator
    reply: The investigator on {s.acronym} is {s.investigator}.
  enrol:
    pick: s = study; c = candidate
    say: ["Enrol {c.code} in {s.acronym}.", "{c.code} has signed consent for {s.acronym}. Please enrol them."]
    do: edc_find_study(acronym=s.acronym); edc_get_candidate(screening_code=c)
    cases:
      - {if: c.age_years < s.min_age_years, refuse: true, tell: c.age_years; s.min_age_years,
         reply: "I did not enrol {c.code}: they are {c.age_years} years old, and the minimum age for {s.acronym} is
           {s.min_age_years}."}
      - do: edc_enrol(protocol=s, screening_code=c)
        reply: I've submitted the enrolment of {c.code} in {s.acronym}.
  event:
    pick: s = subject if status = active; n = new event; d = date 1..4
    say: ['Report an adverse event for {s.id}: {n.term}, grade {n.grade}. I need the event number for their chart.',
      '{s.id} rang in with grade {n.grade} {n.term}. File it and give me the AE number for my notes.']
    do: e = edc_report_event(subject_id=s, term=n.term, grade=n.grade)
    tell: e.id
    reply: The grade {n.grade} {n.term} for {s.id} is reported as event {e.id}.
    then: {say: "Book them a visit on {d} too.", do: "edc_book_visit(subject_id=s, date=d)",
      reply: "{s.id} is booked for a visit on {d}."}
  withdraw:
    pick: s = subject if status = active
    say: ["{s.id} has withdrawn consent. Record it.", "withdraw subject {s.id}"]
    do: edc_withdraw(subject_id=s)
    reply: Subject {s.id} is now recorded as withdrawn.
  recall:
    pick: t = study; ss = all subject where study = t and status = active; d = date 7..11
    say: ["The sponsor wants every active {t.acronym} subject seen on {d}. Book the visits.",
      "book all active subjects of {t.acronym} for {d}"]
    do: edc_find_study(acronym=t.acronym); edc_list_subjects(protocol=t, status=active); edc_book_visit(subject_id=ss, date=d)
    reply: Visits are booked on {d} for the active {t.acronym} subjects, {ss.id}.
  grade:
    pick: e = event
    say: ["What is the id of the {e.term} report for {e.subject}?", "Find me the event id for {e.subject}'s {e.term}."]
    do: edc_list_events(subject_id=e.subject)
    tell: e.id
    reply: The {e.term} report for {e.subject} is {e.id}.
  same_day:
    pick: v = visit; s = subject if status = active and id != v.subject
    say: ["{s.id} shares a taxi with {v.subject}. Book {s.id} for the day of that visit.",
      "{s.id} gets a lift with {v.subject}, so book them in for the day of {v.subject}'s next visit."]
    do: edc_list_visits(subject_id=v.subject); edc_book_visit(subject_id=s, date=v.date)
    reply: I booked {s.id} for {v.date}, the same day as {v.subject}'s visit.
  event_round:
    pick: a = subject if status = active; b = subject if status = active and id != a; m = new event; n = new event; d = date 1..4
    say: ["From today's calls: {a.id} has grade {m.grade} {m.term}, {b.id} grade {n.grade} {n.term}. Report both and book
      them for {d}.",
      "Two adverse events to file: {a.id}, {m.term}, grade {m.grade};
      {b.id}, {n.term}, grade {n.grade}. Both need a visit on {d}."]
    do: edc_report_event(subject_id=a, term=m.term, grade=m.grade); edc_report_event(subject_id=b, term=n.term, grade=n.grade);
      edc_book_visit(subject_id=a, date=d); edc_book_visit(subject_id=b, date=d)
    reply: I reported grade {m.grade} {m.term} for {a.id} and grade {n.grade} {n.term} for {b.id}. Both are booked for a
      visit on {d}.
