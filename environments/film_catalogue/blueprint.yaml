builtin: true
about: A read-only catalogue of festival films and their directors.
system: You answer questions for a cinema's programmers.
results: text
missing: Nothing in the catalogue for {value}.
records:
  director: {id: "nm######", name: person, born: 1948..1980, country: country, _count: 9}
  film:
    id: "tt######"
    title: [The Salt House, Winter Ferry, A Quiet Orchard, Dogs of August, Ninth Floor, Paper Tigers at Noon, The Beekeeper's Map,
      Low Sun,
      Three Brothers Inn, After the Flood, Red Gravel, The Understudy, Night Market, Far Pasture, Glass Eye,
      The Long Thaw, Sister Radio, Cinder Road, Two Tickets South, Harbour Lights Out, The Tailor, Moth Season]
    director: -> director
    year: 2004..2029
    runtime_min: 78..164
    score: 5.2..8.9
    distributor: [Lantern Films, Northlight Pictures, Reel Harbour, Tern Releasing, Sixth Row, Matinee House, Kino Vale]
tools:
  lookup: {list: film, by: title?~ director?, show: id title year score, doc: "Find films by title, or by a director's id."}
  film: {get: film, by: id, doc: Full entry for a film.}
  people: {list: director, by: name?~ id?, doc: Directors by name or id.}
tasks:
  year:
    pick: f = film
    say: ["What year is {f.title} from?", "year of {f.title}, for the brochure"]
    do: lookup(title=f.title)
    tell: f.year
    reply: "{f.title} is from {f.year}."
    then: {say: "Who distributes it?", do: film(id=f), tell: f.distributor, reply: "It's distributed by {f.distributor}."}
  by_id: {pick: f = film, say: ["The booking sheet just says {f.id}. Which film is that, and how many minutes?",
      "title and runtime for {f.id}?"],
    do: film(id=f), tell: f.title; f.runtime_min, reply: "That's {f.title}, which runs {f.runtime_min} minutes."}
  born: {pick: d = director, say: ["Which year was {d.name} born?", "birth year of {d.name}"], do: people(name=d.name),
    tell: d.born, reply: "{d.name} was born in {d.born}."}
  maker:
    pick: f = film
    say: ["Who directed {f.title}, and which country are they from?",
      "I'm introducing {f.title} tonight. Director's name and country?"]
    do: lookup(title=f.title); film(id=f); people(id=f.director)
    tell: f.director.name; f.director.country
    reply: "{f.title} was directed by {f.director.name}, who is from {f.director.country}."
  best:
    pick: d = director; f = film where director = d highest score
    say: ["What is {d.name}'s best-scored film, and who distributes it?",
      "We want {d.name}'s top-rated film. Title and distributor?"]
    do: people(name=d.name); lookup(director=d); film(id=f)
    tell: f.title; f.distributor
    reply: "{d.name}'s top-rated film is {f.title}, with a score of {f.score}. It's distributed by {f.distributor}."
  double_bill:
    pick: a = film; b = film if id != a.id
    say: ["Double bill of {a.title} and {b.title}: how many minutes is each?", "runtimes in minutes for {a.title} and {b.title}"]
    do: lookup(title=a.title); lookup(title=b.title); film(id=a); film(id=b)
    tell: a.runtime_min; b.runtime_min
    reply: "{a.title} runs {a.runtime_min} minutes, and {b.title} runs {b.runtime_min} minutes."
  season:
    pick: d = director; fs = all film where director = d
    say: ["For a retrospective of {d.name}, how many minutes does each film run?", "runtime in minutes of every {d.name} film"]
    do: people(name=d.name); lookup(director=d); film(id=fs)
    tell: fs.runtime_min
    reply: "{d.name}'s films are {fs.title}. They run {fs.runtime_min} minutes, respectively."
