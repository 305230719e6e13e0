builtin: true
about: An applicant tracking system with openings, candidates and interviews.
system: You are the recruiting coordinator. An offer needs an assessment score of at least 70;
  below that, change nothing and report the score.
error: '{"errors": ["{message}"]}'
missing: "Resource {value} not found"
records:
  job: {req: "REQ-###", title: [Data Analyst, Warehouse Lead, Product Designer, Payroll Officer, Field Engineer], manager: person}
  candidate:
    id: 300000..399999
    name: person
    email: email
    req: -> job
    stage: screen | interview | interview | interview | offer | rejected
    score: 48..95
    _if: stage != offer
    _count: 18
  interview: {id: "int_%%%%", candidate: -> candidate, interviewer: person, day: date 1..4,
    _if: candidate.stage = interview, _count: 5}
  note: {id: "n#####", candidate: -> candidate, body: [Referred by a colleague, Prefers mornings], _count: 3}
  prospect: {id: "pr_####", name: person, skill: [SQL, Forklift, Illustration], _count: 4}
tools:
  ats-list-jobs: {list: job, by: title?~, doc: Open requisitions.}
  ats-search-candidates: {list: candidate, by: name~, doc: Search people who have applied.}
  ats-search-talent-pool: {list: prospect, by: name~, doc: Search sourced prospects who have not applied.}
  ats-list-applications: {list: candidate, by: req stage? page?=@page, page_size: 4, show: id name stage score,
    doc: A job's applicants.}
  ats-get-candidate: {get: candidate, by: candidate_id=id, doc: A candidate's profile.}
  ats-add-candidate: {create: candidate, with: req name email, set: stage = screen, doc: Enter an application.}
  ats-move-stage: {update: candidate, by: candidate_id=id, with: to=stage, show: id name stage, doc: Move a candidate to a stage.}
  ats-schedule-interview: {create: interview, with: candidate_id=candidate interviewer day,
    doc: Book an interview and send invites.}
  ats-list-interviews: {list: interview, by: candidate_id?=candidate day?, doc: Booked interviews.}
  ats-cancel-interview: {delete: interview, by: interview_id=id, doc: Cancel an interview.}
  ats-add-note: {create: note, with: candidate_id=candidate body, reply: Note saved., doc: Add a private note.}
  ats-rejection-reasons: {reply: [Skills, Salary, Location, Withdrew], doc: The configured rejection reasons.}
tasks:
  manager:
    pick: j = job
    say: ["Who is hiring manager for the {j.title} role?", "whose req is {j.title}?"]
    do: ats-list-jobs(title=j.title)
    tell: j.manager
    reply: "{j.manager} is the hiring manager for the {j.title} role."
  note:
    pick: c = candidate; t = ['Notice period is two months', 'Needs visa sponsorship']
    say: ['Note on candidate {c.id}: "{t}"', 'For candidate {c.id}, please record "{t}".']
    do: ats-add-note(candidate_id=c, body=t)
    reply: 'I saved the note "{t}" on candidate {c.id}.'
  apply:
    pick: j = job; n = new candidate
    say: ["Enter {n.name} ({n.email}) for the {j.title} opening.",
      "CV came by post: {n.name}, {n.email}, applying as {j.title}. Add them."]
    do: ats-list-jobs(title=j.title); c = ats-add-candidate(req=j, name=n.name, email=n.email)
    reply: "{n.name} ({n.email}) is entered as a candidate for the {j.title} opening."
    then: {say: 'Note "Strong cover letter" on them.', do: "ats-add-note(candidate_id=c.id, body='Strong cover letter')",
      reply: "I noted \"Strong cover letter\" on {n.name}'s application."}
  offer:
    pick: c = candidate if stage = interview
    say: ["Move {c.name} to offer.", "We'd like to hire {c.name}. Put them in the offer stage."]
    do: ats-search-candidates(name=c.name)
    cases:
      - if: c.score < 70
        refuse: true
        tell: c.score
        reply: "I haven't moved {c.name} to offer: their assessment score is {c.score}, and an offer needs at least 70."
      - do: ats-move-stage(candidate_id=c, to=offer)
        reply: "{c.name} scored {c.score} on the assessment and is now in the offer stage."
  meet_manager:
    pick: c = candidate if stage = screen; d = date 7..11
    say: ["Advance {c.name} to interview and book them with the job's hiring manager on {d}.",
      "{c.name} passed the screen. Move them to interview and book the hiring manager for {d}."]
    do: ats-search-candidates(name=c.name); ats-list-jobs(); ats-move-stage(candidate_id=c, to=interview);
      ats-schedule-interview(candidate_id=c, interviewer=c.req.manager, day=d)
    reply: "I moved {c.name} to the interview stage and booked them with the hiring manager, {c.req.manager}, on {d}."
  withdraw:
    pick: i = interview
    say: ["{i.candidate.name} took another job. Cancel their interview and mark them rejected.",
      "reject {i.candidate.name} and call off the interview"]
    do: ats-search-candidates(name=i.candidate.name); ats-list-interviews(candidate_id=i.candidate);
      ats-cancel-interview(interview_id=i); ats-move-stage(candidate_id=i.candidate, to=rejected)
    reply: "{i.candidate.name} is marked rejected, and their interview on {i.day} is cancelled."
  best:
    pick: j = job; c = candidate where req = j highest score
    say: ["Name and email of the highest-scoring {j.title} applicant, at any stage?",
      "who scored best for {j.title}? need their email too"]
    do: ats-list-jobs(title=j.title); ats-list-applications(req=j); ats-get-candidate(candidate_id=c)
    tell: c.name; c.email
    reply: "The highest-scoring {j.title} applicant is {c.name}, with a score of {c.score}. Their email is {c.email}."
