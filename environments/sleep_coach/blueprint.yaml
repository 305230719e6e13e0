builtin: true
about: A sleep coach's clients, their tracked nights and their plans.
system: I coach people with poor sleep and you keep my records. Keep answers short.
wrap: payload
records:
  sleeper: {email: email, name: person, bedtime: time 21..23, sessions_left: 2..9, _count: 6}
  night:
    id: uuid
    sleeper: -> sleeper
    date: date -20..-1
    asleep_min, score: [[274, 43], [298, 51], [315, 48], [332, 57], [349, 62], [366, 59], [381, 68], [397, 74], [412, 71],
      [428, 80],
      [446, 85], [463, 82], [481, 91], [502, 88]]
  habit:
    id: "hab_%%%%"
    sleeper: -> sleeper
    text: [no coffee after noon, phone out of the bedroom, morning walk, no naps, dim lights at nine, keep the room cool,
      read on paper]
    _count: 4
tools:
  coach_roster: {list: sleeper, by: name?~, doc: "Your clients, with target bedtime and prepaid sessions."}
  coach_nights: {list: night, by: client=sleeper.email, sort: -date, show: id date asleep_min,
    doc: Tracked nights and their length.}
  coach_night_report: {get: night, by: night_id=id, doc: "One night in full, with its sleep score."}
  coach_set_bedtime: {update: sleeper, by: client=email, with: time=bedtime, doc: Set the target bedtime.}
  coach_use_session: {update: sleeper, by: client=email, set: sessions_left = sessions_left - 1, doc: Use up one prepaid session.}
  coach_assign_habit: {create: habit, with: client=sleeper text, doc: Give a client a habit to practise.}
  coach_habits: {list: habit, by: client=sleeper, lag: true,
    doc: Habits synced to the client's phone. A new one shows on the second read.}
  coach_relink: {renew: true, doc: Re-authorise the tracker link.}
tasks:
  left:
    pick: s = sleeper
    say: ["How many sessions has {s.name} got left?", "prepaid sessions remaining for {s.name}?"]
    do: coach_roster(name=s.name)
    tell: s.sessions_left
    reply: "{s.name} has {s.sessions_left} prepaid sessions left."
    then: {say: We've just had one. Take it off., do: coach_use_session(client=s),
      reply: "I took one session off for {s.name}."}
  bedtime:
    pick: s = sleeper; t = time 21..23
    say: ["Set the bedtime for {s.email} to {t}.", "{s.email} agreed to aim for bed at {t}, update the target"]
    do: coach_set_bedtime(client=s, time=t)
    reply: "The target bedtime for {s.email} is now {t}."
  habit:
    pick: s = sleeper; n = new habit
    say: ['Give {s.name} the habit "{n.text}".', 'new homework for {s.name}: "{n.text}"']
    do: coach_roster(name=s.name); coach_assign_habit(client=s, text=n.text)
    reply: 'I assigned "{n.text}" to {s.name}.'
  shortest:
    pick: s = sleeper; n = night where sleeper = s lowest asleep_min
    say: ["What did {s.name} score on their shortest night?", "Find {s.name}'s night with the least sleep and give me its score."]
    do: coach_roster(name=s.name); coach_nights(client=s); coach_night_report(night_id=n)
    tell: n.score
    reply: "{s.name} scored {n.score} on their shortest night, with {n.asleep_min} minutes of sleep."
  scores:
    pick: s = sleeper; ns = all night where sleeper = s
    say: ["I see {s.name} in ten minutes. List the score of each tracked night.", "all of {s.name}'s nightly scores please"]
    do: coach_roster(name=s.name); coach_nights(client=s); coach_night_report(night_id=ns)
    tell: ns.score
    reply: "{s.name}'s nights of {ns.date} scored {ns.score}, in that order."
  wrap_up:
    pick: s = sleeper; n = new habit; t = time 21..23
    say: ['Done with {s.name}. Use one session, set bedtime to {t} and assign "{n.text}".',
      'Just saw {s.name}, so take a session off. We agreed on bed at {t} and the habit "{n.text}".']
    do: coach_roster(name=s.name); coach_use_session(client=s); coach_set_bedtime(client=s, time=t);
      coach_assign_habit(client=s, text=n.text)
    reply: 'I took one session off for {s.name}, set their bedtime to {t} and assigned "{n.text}".'
  minutes:
    pick: n = night
    say: ["How many minutes did {n.sleeper.email} sleep on {n.date}?", "minutes asleep for {n.sleeper.email}, night of {n.date}"]
    do: coach_nights(client=n.sleeper)
    tell: n.asleep_min
    reply: "On the night of {n.date}, {n.sleeper.email} slept {n.asleep_min} minutes."
