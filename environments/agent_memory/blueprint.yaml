builtin: true
about: An assistant's long-term memory of facts about people, places and things.
system: You have a memory that lasts between conversations. Check it before saying that you don't know. Store facts in the user's
  words.
records:
  memory:
    id: "mem_%%%%%%%%"
    cue, value, topic: [[bike lock code, "4817", home], [boiler model, Vesta 30C, home], [bin day, Thursday, home],
      [dentist, Dr Halloran, health], [blood group, AB negative, health], [physio, Marta Quill, health],
      [locker number, "212", work], [project codename, Bluebell, work], [mentor, Owen Pryce, work],
      [favourite hotel, Casa Limone, travel], [frequent flyer number, FF902144, travel], [suitcase colour, Olive, travel],
      [plumber, Stan Reeve, home], [optician, Clearview, health], [parking bay, C14, work], [rail card number, RC55120, travel]]
    _count: 12
  link: {id: "rel_%%%%", source: -> memory, target: -> memory, _if: source != target, _count: 2}
tools:
  recall: {list: memory, by: query?~cue/value topic?, doc: "Search memories. Topics are home, health, work and travel."}
  remember:
    {create: memory, with: cue value topic, show: id, notes: {cue: What the fact is about, value: The fact itself},
     doc: Store a new memory. It does not merge with similar ones.}
  revise: {update: memory, by: memory_id=id, with: value, doc: Replace what a memory says.}
  forget: {delete: memory, by: memory_id=id, reply: Forgotten., doc: Erase a memory.}
  relate: {create: link, with: from_id=source to_id=target, show: id, doc: Link one memory to another.}
tasks:
  ask:
    pick: m = memory
    say: ["what did I save as my {m.cue}?", "My mind's gone blank. What do you have as my {m.cue}?"]
    do: recall(query=m.cue)
    tell: m.value
    reply: "I have your {m.cue} saved as {m.value}."
  store:
    pick: n = new memory
    say: ['Remember that my {n.cue} is {n.value}. File it under {n.topic}.', 'one for your {n.topic} notes - {n.cue}: {n.value}']
    do: remember(cue=n.cue, value=n.value, topic=n.topic)
    reply: "Saved under {n.topic}: your {n.cue} is {n.value}."
  change:
    pick: m = memory if cue = 'locker number'; v = "3##"
    say: ['My {m.cue} is now "{v}". Update what you have.', 'correction, {m.cue} changed to "{v}"']
    do: recall(query=m.cue); revise(memory_id=m, value=v)
    reply: "I've updated your {m.cue} to {v}."
  drop:
    pick: m = memory
    say: ["Please forget what I told you about my {m.cue}.", "What you have saved as my {m.cue} is out of date. Erase it."]
    do: recall(query=m.cue); forget(memory_id=m)
    reply: "What I had on your {m.cue} is erased."
  wipe:
    pick: t = [home, health, work, travel]; ms = all memory where topic = t
    say: ["Erase everything you have filed under {t}.", "wipe all my {t} memories, I'm lending someone this account"]
    do: recall(topic=t); forget(memory_id=ms)
    reply: "Everything filed under {t} is erased: your {ms.cue}."
  attach:
    pick: m = memory if cue = 'boiler model'; v = person
    say: ['My heating engineer is {v}. Save that under home and link it to my {m.cue}, so I find them together.',
      'Add to my home notes - heating engineer: {v}. Link it to the note on my {m.cue}.']
    do: x = remember(cue='heating engineer', value=v, topic=home); recall(query=m.cue); relate(from_id=x.id, to_id=m)
    reply: "I saved {v} under home as your heating engineer, and linked that to your {m.cue}."
  form:
    pick: a = memory; b = memory if topic = a.topic and id != a; n = new memory
    say: ["Remind me of my {a.cue} and my {b.cue}.", "what do you have saved for my {a.cue} and my {b.cue}?"]
    do: recall(query=a.cue); recall(query=b.cue)
    tell: a.value; b.value
    reply: "Your {a.cue} is {a.value}, and your {b.cue} is {b.value}."
    then:
      say: Thanks. While you're there, note under {n.topic} that my {n.cue} is {n.value}.
      do: remember(cue=n.cue, value=n.value, topic=n.topic)
      reply: "I've noted under {n.topic} that your {n.cue} is {n.value}."
  drop_two:
    pick: a = memory; b = memory if topic = a.topic and id != a
    say: ["Your notes on my {a.cue} and my {b.cue} are out of date. Forget both.",
      "erase what you know about my {a.cue} and {b.cue}"]
    do: recall(query=a.cue); recall(query=b.cue); forget(memory_id=a); forget(memory_id=b)
    reply: "Both notes are erased, the one on your {a.cue} and the one on your {b.cue}."
