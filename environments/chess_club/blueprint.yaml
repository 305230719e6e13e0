builtin: true
about: A chess club's members, results and tournament entries.
system: You help the club secretary. Nobody rated above an event's ceiling may enter it; tell me their rating if that comes up.
results: table
records:
  member: {number: 100..499, name: person, rating: 1150..2150, section: [junior, adult, senior, student], _count: 12}
  event:
    code: "T-@@#"
    name, ceiling: [[Winter Rapid, 1700], [Spring Minor, 1400], [Club Challengers, 1600], [Friday Blitz, 1800],
      [Easter Major, 1950]]
  entry: {id: "E####", event: -> event, member: -> member, _if: member.rating <= event.ceiling, _count: 4}
  game: {id: "G####", white: -> member, black: -> member, result: white_won | black_won | draw, moves: 18..84,
    _if: white != black, _count: 9}
tools:
  Members: {list: member, by: name?~ section?, doc: Members and their ratings.}
  Events: {list: event, doc: Coming events and their rating ceilings.}
  Enter: {create: entry, with: event member, doc: Enter a member number in an event.}
  Entries: {list: entry, by: event, show: id member name=member.name, doc: Who has entered.}
  Scratch: {delete: entry, by: entry=id, doc: Withdraw an entry.}
  RecordGame: {create: game, with: white black result moves, reply: "Game {id} recorded.",
    doc: Record a game between member numbers.}
  Games: {list: game, by: white? black?, doc: Recorded games.}
  AddPoints: {update: member, by: member=number, with: points+rating, reply: Rating adjusted., doc: Raise a rating.}
tasks:
  rating:
    pick: m = member; n = 6..24
    say: ["What's {m.name} rated?", "rating for {m.name}?"]
    do: Members(name=m.name)
    tell: m.rating
    reply: "{m.name} is rated {m.rating}."
    then: {say: "That doesn't include their county match win yet. Add {n} points.", do: "AddPoints(member=m, points=n)",
      reply: "I added {n} points to {m.name}'s rating."}
  enter:
    pick: m = member; e = event
    say: ["Enter {m.name} in the {e.name}.", "{m.name} would like to play the {e.name}. Sign them up."]
    do: Members(name=m.name); Events()
    cases:
      - {if: m.rating > e.ceiling, refuse: true, tell: m.rating,
        reply: "I didn't enter {m.name} in the {e.name}: their rating of {m.rating} is above its ceiling of {e.ceiling}."}
      - {do: "Enter(event=e, member=m)", reply: "{m.name} is entered in the {e.name}."}
  win:
    pick: a = member; b = member if number != a.number; n = 21..70
    say: ["{a.name} beat {b.name} with the black pieces in {n} moves. Record it.", "result: {b.name} (white) lost to {a.name},
      {n} moves"]
    do: Members(name=a.name); Members(name=b.name); RecordGame(white=b, black=a, result=black_won, moves=n)
    reply: "The game is recorded: {a.name} won with black against {b.name} in {n} moves."
  draw:
    pick: a = member; b = member if number != a.number; n = 21..70
    say: ["Scoresheet: white no. {a.number}, black no. {b.number}, drawn in {n} moves.",
      "log a {n}-move draw, member {a.number} white, member {b.number} black"]
    do: RecordGame(white=a, black=b, result=draw, moves=n)
    reply: "I recorded a draw in {n} moves, with member {a.number} as white and member {b.number} as black."
  scratch:
    pick: e = entry
    say: ["{e.member.name} can't make the {e.event.name}. Withdraw them.", "scratch {e.member.name} from the {e.event.name}"]
    do: Events(); Entries(event=e.event); Scratch(entry=e)
    reply: "{e.member.name} is withdrawn from the {e.event.name}."
  uplift:
    pick: s = [junior, adult, senior, student]; ms = all member where section = s; n = 15..40 by 5
    say: ["The committee voted every {s} member {n} extra rating points. Apply that.",
      "add {n} points to everyone in the {s} section"]
    do: Members(section=s); AddPoints(member=ms, points=n)
    reply: "Everyone in the {s} section has been given {n} extra rating points: {ms.name}."
  board_one:
    pick: s = [junior, adult, senior, student]; m = member where section = s highest rating
    say: ["Who is our top-rated {s} member?", "I need a board one. Name the highest-rated player in the {s} section."]
    do: Members(section=s)
    tell: m.name
    reply: "The highest-rated player in the {s} section is {m.name}, at {m.rating}."
  enter_two:
    pick: e = event; a = member if rating <= e.ceiling; b = member if rating <= e.ceiling and number != a
    say: ["Put {a.name} and {b.name} down for the {e.name}.", "two more entries for the {e.name}: {a.name} and {b.name}"]
    do: Members(name=a.name); Members(name=b.name); Events(); Enter(event=e, member=a); Enter(event=e, member=b)
    reply: "Both {a.name} and {b.name} are entered in the {e.name}."
