builtin: true
about: An amateur football league's clubs, squads, fixtures and discipline.
results: xml
error: "<error>{message}</error>"
records:
  club:
    id: "C##"
    name, ground: [[Ashby Rovers, Mill Lane], [Brook Athletic, The Meadow], [Dockside, Pier Road], [Elm Wanderers, Church Field],
      [Foundry United, Slag Park], [Heath Town, Windy Ridge]]
    points: 9..38
  player: {reg: "RG#####", name: person, club: -> club, goals: 0..19, bookings: 0..4, _count: 17}
  referee: {id: "REF##", name: person, _count: 4}
  fixture: {id: 400..999, home: -> club, away: -> club, date: date 5..40, referee: -> referee, _if: home != away, _count: 9}
  fine: {id: "FN###", club: -> club, pounds: 15..60 by 5, reason: [ineligible player, unfulfilled fixture, abandoned match,
      crowd trouble],
    _count: 2}
tools:
  table_get: {list: club, sort: -points, results: table, doc: "Standings, with club ids and grounds."}
  player_search: {list: player, by: name?~ club_id?=club, doc: Registered players.}
  player_add_goals: {update: player, by: reg, with: n+goals, show: reg, doc: Credit goals.}
  player_caution: {update: player, by: reg, set: bookings = bookings + 1, show: reg, doc: Record one yellow card.}
  points_deduct: {update: club, by: club_id=id, with: n-points, show: id, doc: Dock points.}
  fixture_search:
    {list: fixture, by: home_id?=home referee_id?=referee, show: id home_name=home.name away_name=away.name date ref=referee.name,
     doc: Matches to come.}
  fixture_appoint: {update: fixture, by: fixture_id=id, with: referee_id=referee, doc: Appoint a referee.}
  referee_list: {list: referee, doc: The panel.}
  fine_issue: {create: fine, with: club_id=club pounds reason, doc: Fine a club.}
  session_extend: {renew: true, doc: Extend a timed-out session.}
tasks:
  ground: {pick: c = club, say: ["Where do {c.name} play, and how many points have they?", "{c.name}: ground and points?"],
    do: table_get(), tell: c.ground; c.points, reply: "{c.name} play at {c.ground} and have {c.points} points."}
  scorer:
    pick: c = club; p = player where club = c highest goals if goals > 1
    say: ["Who's top scorer for {c.name}, and with how many?", "For the programme: leading scorer at {c.name} and their tally."]
    do: table_get(); player_search(club_id=c)
    tell: p.name; p.goals
    reply: "{p.name} is top scorer for {c.name}, with {p.goals} goals."
    then: {say: "They got 2 more yesterday that aren't in yet. Add them.", do: "player_add_goals(reg=p, n=2)",
      reply: "I've added 2 goals to {p.name}'s tally."}
  card: {pick: p = player, say: ["yellow card for {p.reg}", "The ref's report has a caution for {p.reg}. Record it."],
    do: player_caution(reg=p), reply: "The yellow card is recorded against {p.reg}."}
  report:
    pick: a = player; b = player if reg != a.reg; n = 2..3
    say: ["From the weekend: {a.name} scored {n} and {b.name} was booked. Enter both.",
      "add {n} goals for {a.name}, and a yellow for {b.name}"]
    do: player_search(name=a.name); player_search(name=b.name); player_add_goals(reg=a, n=n); player_caution(reg=b)
    reply: "Both are entered: {n} goals for {a.name} and a yellow card for {b.name}."
  sanction:
    pick: c = club; f = new fine; n = 2..3
    say: ['Dock {c.name} {n} points and fine them £{f.pounds}, reason "{f.reason}".',
      'Panel ruling on {c.name}: £{f.pounds} fine for "{f.reason}", minus {n} points.']
    do: table_get(); points_deduct(club_id=c, n=n); fine_issue(club_id=c, pounds=f.pounds, reason=f.reason)
    reply: '{c.name} have been docked {n} points and fined £{f.pounds} for "{f.reason}".'
  injured:
    pick: a = referee; b = referee if id != a.id; fs = all fixture where referee = a
    say: ["Referee {a.name} is injured. Give their matches to {b.name}.", "appoint {b.name} to every fixture {a.name} has"]
    do: referee_list(); fixture_search(referee_id=a); fixture_appoint(fixture_id=fs, referee_id=b)
    reply: "{b.name} now has all of {a.name}'s matches: fixtures {fs.id}."
  whistle:
    pick: f = fixture
    say: ["Who referees {f.home.name} at home to {f.away.name}?", "ref for {f.home.name} (home) v {f.away.name}?"]
    do: fixture_search()
    tell: f.referee.name
    reply: "{f.referee.name} is the referee for {f.home.name} at home to {f.away.name}."
