builtin: true
about: A statistics office's district figures and bulk extracts.
system: Answer from the official figures. Use final figures unless provisional ones are asked for.
results: xml
error: "<fault>{message}</fault>"
records:
  area:
    code: "E0######"
    name: [Aldmoor, Brackwater, Corley, Dunmere, Eskdale Vale, Fenwick, Garside, Holloway, Inchford, Kelby, Lorne, Marsby]
    county: Uplands | Coast | Vale | Forest
    population: 21000..240000
    median_pay: 26000..41000 by 10
    jobless_pct: 2.1..8.9
    revision: -0.3..0.3 by 0.2
    provisional_pct: = jobless_pct + revision
  dataset: {id: "DS_@@@##", title: [House prices, Road casualties, School places, Business births, Recycling rates, Broadband],
    rows: 900..88000}
  extract: {id: uuid, dataset: -> dataset, area: -> area, format: csv | xlsx | json, _count: 2}
tools:
  GetAreas: {list: area, by: name?~ county? startIndex?=@offset, page_size: 6, show: code name county, doc: District codes.}
  GetCensus: {get: area, by: areaCode=code, show: code population, doc: Resident population.}
  GetLabourFinal: {get: area, by: areaCode=code, show: code median_pay jobless_pct, doc: Final pay and unemployment figures.}
  GetLabourFlash: {get: area, by: areaCode=code, show: code provisional_pct, doc: Provisional unemployment rate.}
  GetDatasets: {list: dataset, by: keyword?~title, doc: The catalogue of bulk data.}
  OrderExtract: {create: extract, with: datasetId=dataset areaCode=area format, show: id, doc: Queue a download for one district.}
  RenewApiKey: {renew: true, doc: Replace an expired key.}
tasks:
  people: {pick: a = area, say: ["population of {a.code}?", "How many people live in area {a.code}?"], do: GetCensus(areaCode=a),
    tell: a.population, reply: "Area {a.code} has a population of {a.population}."}
  jobless:
    pick: a = area
    say: ["What is the unemployment rate in {a.name}?", "Fact-checking a speech: jobless rate for {a.name}?"]
    do: GetAreas(name=a.name); GetLabourFinal(areaCode=a)
    tell: a.jobless_pct
    reply: The unemployment rate in {a.name} is {a.jobless_pct}%, on the final figures.
    then: {say: "And the provisional figure?", do: GetLabourFlash(areaCode=a), tell: a.provisional_pct,
      reply: "The provisional rate for {a.name} is {a.provisional_pct}%."}
  profile:
    pick: a = area
    say: ["For a funding bid I need {a.name}'s population and median pay.", "{a.name}: median pay and population"]
    do: GetAreas(name=a.name); GetCensus(areaCode=a); GetLabourFinal(areaCode=a)
    tell: a.population; a.median_pay
    reply: "{a.name} has a population of {a.population}, and its median pay is {a.median_pay}."
  county:
    pick: c = [Uplands, Coast, Vale, Forest]; xs = all area where county = c
    say: ["Median pay in each district of {c} county, please.", "I'm charting {c} county. What's the median pay per district?"]
    do: GetAreas(county=c); GetLabourFinal(areaCode=xs)
    tell: xs.median_pay
    reply: In {c} county, median pay for {xs.name} is {xs.median_pay} respectively.
  size: {pick: d = dataset, say: ["How many rows has the {d.title} dataset?", "row count of the {d.title} dataset?"],
    do: GetDatasets(keyword=d.title), tell: d.rows, reply: "There are {d.rows} rows in the {d.title} dataset."}
  order:
    pick: d = dataset; a = area; f = [csv, xlsx, json]
    say: ["Order the {d.title} data for {a.name} as {f}.", "queue an extract: {d.title}, {a.name}, {f}"]
    do: GetDatasets(keyword=d.title); GetAreas(name=a.name); OrderExtract(datasetId=d, areaCode=a, format=f)
    reply: Your {f} extract of {d.title} for {a.name} is queued.
  order_county:
    pick: d = dataset; c = [Uplands, Coast, Vale, Forest]; xs = all area where county = c
    say: ["I need a csv extract of {d.title} for every district in {c} county.",
      "Order {d.title} in csv for each {c} county district."]
    do: GetDatasets(keyword=d.title); GetAreas(county=c); OrderExtract(datasetId=d, areaCode=xs, format=csv)
    reply: "I queued a csv extract of {d.title} for each district in {c} county: {xs.name}."
