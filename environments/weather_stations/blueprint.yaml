builtin: true
about: Read-only observations from a network of upland weather stations.
results: csv
error: "# error: {message}"
records:
  station:
    code: "@@##"
    name: [Raven Fell, Stony Ford, Kettle Moor, Gull Point, Ash Gap, Long Tarn, Crow Edge, Mill Hollow, High Fold, Birk Rigg]
    region: [north, south, west]
    elevation_m: 40..890
    temp_c: 0.5..8.9
    gust_kmh: 12..96
    rain_24h_mm: 0.2..38.0
    normal_rain_mm: 95..260
tools:
  stations: {list: station, by: name?~ region?, show: code name region elevation_m, doc: Station directory.}
  obs: {get: station, by: stn=code, show: code temp_c gust_kmh rain_24h_mm, doc: Latest observation.}
  synop: {like: obs, by: ident=code, results: text, doc: Latest observation from the relay feed.}
  normals: {get: station, by: stn=code, show: code normal_rain_mm, results: text, doc: Thirty-year mean rainfall for January.}
tasks:
  now: {pick: s = station, say: ["temperature at {s.code}?", "What is station {s.code} reading, in °C?"], do: obs(stn=s),
    tell: s.temp_c, reply: "Station {s.code} is reading {s.temp_c} °C."}
  height:
    pick: s = station
    say: ["How high up is the {s.name} station?", "elevation of {s.name}"]
    do: stations(name=s.name)
    tell: s.elevation_m
    reply: "{s.name} stands at {s.elevation_m} m."
    then: {say: "How hard is it gusting there?", do: obs(stn=s), tell: s.gust_kmh,
      reply: "Gusts there are reaching {s.gust_kmh} km/h."}
  walk:
    pick: s = station
    say: ["We're walking up by {s.name}. Temperature and gusts right now?", "current gust speed and temp at {s.name}"]
    do: stations(name=s.name); obs(stn=s)
    tell: s.temp_c; s.gust_kmh
    reply: It's {s.temp_c} °C at {s.name}, with gusts of {s.gust_kmh} km/h.
  wet:
    pick: s = station
    say: ["How much rain fell at {s.name} in the past day, and what is normal there for the whole of January?",
      "For a flood story: {s.name}'s rain in the last day, and its usual monthly total?"]
    do: stations(name=s.name); obs(stn=s); normals(stn=s)
    tell: s.rain_24h_mm; s.normal_rain_mm
    reply: "{s.name} had {s.rain_24h_mm} mm of rain in the past 24 hours. The normal total there for January is
      {s.normal_rain_mm} mm."
  summit:
    pick: r = [north, south, west]; s = station where region = r highest elevation_m
    say: ["Name the highest station in the {r} region and its temperature.",
      "{r} region: which station is highest, and how cold is it there?"]
    do: stations(region=r); obs(stn=s)
    tell: s.name; s.temp_c
    reply: The highest station in the {r} region is {s.name}, where it is {s.temp_c} °C.
  sweep:
    pick: r = [north, south, west]; ss = all station where region = r
    say: ["Gusts at every station in the {r} region, please.",
      "The crane crew needs the gust reading from each station in the {r}."]
    do: stations(region=r); obs(stn=ss)
    tell: ss.gust_kmh
    reply: In the {r} region, {ss.name} report gusts of {ss.gust_kmh} km/h respectively.
  two:
    pick: a = station; b = station if code != a.code
    say: ["24-hour rainfall at {a.name} and at {b.name}?", "How much rain did {a.name} and {b.name} each get in the past day?"]
    do: stations(name=a.name); stations(name=b.name); obs(stn=a); obs(stn=b)
    tell: a.rain_24h_mm; b.rain_24h_mm
    reply: In the past 24 hours, {a.name} had {a.rain_24h_mm} mm of rain and {b.name} had {b.rain_24h_mm} mm.
