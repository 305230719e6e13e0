builtin: true
about: A sequencing core's samples, extracts and run queue.
system: Sequencing core LIMS. DNA under 10 ng/ul is not queued for sequencing; quote its concentration to the requester.
results: csv
error: "lims: {message}"
records:
  project: {id: 100..999, title: [Barley drought, Otter diet, Reef sponges, Vineyard yeast, Cave beetles], lead: person}
  sample:
    accession: "SAM######"
    project: -> project
    conc_ng_ul: [3.4, 6.1, 8.7, 7.2, 14.5, 22.8, 31.6, 45.2, 18.3, 27.9, 52.4, 38.1, 12.6, 64.7, 41.3, 29.5]
    volume_ul: 60..180
    box: "FZ#-@#"
  job: {id: "seq-%%%%%", sample: -> sample, depth_x: [15, 30, 60], state: queued | done, _if: sample.conc_ng_ul > 10, _count: 9}
tools:
  project_find: {list: project, by: title?~, doc: Projects by title.}
  sample_list: {list: sample, by: project page?=@page, page_size: 4, show: accession conc_ng_ul, doc: Samples of a project.}
  sample_show: {get: sample, by: accession, results: text, doc: Everything about a sample.}
  sample_scan: {like: sample_show, by: tube_barcode=accession, doc: Look up a tube by the accession on its label.}
  sample_draw: {update: sample, by: accession, with: ul-volume_ul, reply: "drawn from {accession}", doc: Deduct an aliquot.}
  sample_rebox: {update: sample, by: accession, with: box, reply: ok, doc: Record a new freezer box.}
  job_submit: {create: job, with: accession=sample depth_x, set: state = queued, reply: "{id}", doc: Queue sequencing.}
  job_list: {list: job, by: accession?=sample state?, show: id sample state, doc: Sequencing jobs.}
tasks:
  locate:
    pick: s = sample
    say: ["which box is {s.accession} in", "I'm at the freezer. Which box holds {s.accession}?"]
    do: sample_show(accession=s)
    tell: s.box
    reply: "{s.accession} is in box {s.box}."
    then: {say: Found it and took 5 ul. Log that., do: "sample_draw(accession=s, ul=5)",
      reply: "Logged the 5 ul you took from {s.accession}."}
  queue:
    pick: s = sample; d = [15, 30, 60]
    say: ["Sequence {s.accession} at {d}x.", "Could {s.accession} go in the queue at {d}x depth?"]
    do: sample_show(accession=s)
    cases:
      - if: s.conc_ng_ul < 10
        refuse: true
        tell: s.conc_ng_ul
        reply: "I didn't queue {s.accession}: its concentration is {s.conc_ng_ul} ng/ul, below the 10 ng/ul minimum for
          sequencing."
      - do: "job_submit(accession=s, depth_x=d)"
        reply: "{s.accession} is queued for sequencing at {d}x."
  best:
    pick: p = project; s = sample where project = p highest conc_ng_ul if conc_ng_ul > 10; d = [15, 30, 60]
    say: ["Queue the most concentrated {p.title} sample at {d}x and send me the job id.",
      "Pilot for {p.title}: sequence its highest-concentration sample, {d}x. Job id?"]
    do: project_find(title=p.title); sample_list(project=p); j = job_submit(accession=s, depth_x=d)
    tell: j.id
    reply: "The most concentrated {p.title} sample, {s.accession}, is queued at {d}x as job {j.id}."
  qc:
    pick: p = project; ss = all sample where project = p; v = 2..8
    say: ["I took {v} ul from every {p.title} sample for a gel. Update the volumes.",
      "deduct {v} ul from each tube of the {p.title} project"]
    do: project_find(title=p.title); sample_list(project=p); sample_draw(accession=ss, ul=v)
    reply: "I deducted {v} ul from each {p.title} sample: {ss.accession}."
  beside:
    pick: a = sample; b = sample if box != a.box
    say: ["I put {a.accession} in the same box as {b.accession}. Fix the record.",
      "{a.accession} now lives in {b.accession}'s box, update it"]
    do: sample_show(accession=b); sample_rebox(accession=a, box=b.box)
    reply: "The record now has {a.accession} in box {b.box}, with {b.accession}."
  lead:
    pick: p = project
    say: ["Who leads the {p.title} project?", "We have a billing query on {p.title}. Who is the lead?"]
    do: project_find(title=p.title)
    tell: p.lead
    reply: "{p.lead} leads the {p.title} project."
  weakest:
    pick: p = project; s = sample where project = p lowest conc_ng_ul
    say: ["How many ul are left of the most dilute {p.title} sample?", "{p.title}: volume left in the lowest-concentration tube?"]
    do: project_find(title=p.title); sample_list(project=p); sample_show(accession=s)
    tell: s.volume_ul
    reply: "There are {s.volume_ul} ul left of {s.accession}, the most dilute {p.title} sample."
