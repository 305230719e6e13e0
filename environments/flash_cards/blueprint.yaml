builtin: true
about: Spaced-repetition vocabulary decks.
wrap: result
error: '{"result": null, "error": "{message}"}'
records:
  deck: {deckId: 1600000..1699999, name: [Commute, Exam prep, Week one, Tricky words, Holiday], newPerDay: 10..30 by 5}
  card:
    cardId: 7000000..7999999
    deck: -> deck
    front, back: [[la mela, apple], [il ponte, bridge], [la chiave, key], [il fiume, river], [la nebbia, fog],
      [lo zaino, backpack],
      [il binario, platform], [la sedia, chair], [il burro, butter], [la volpe, fox], [il tetto, roof], [la neve, snow],
        [il sale, salt],
      [la pioggia, rain], [il miele, honey], [la scala, staircase], [il letto, bed], [la vela, sail], [il bosco, woods],
        [la torre, tower]]
    lapses: 0..14
    _count: 14
tools:
  deckNames: {list: deck, doc: Decks and their daily limits.}
  findCards: {list: card, by: deckId?=deck query?~front/back offset?=@offset, page_size: 6,
    doc: Cards. A lapse is a time it was forgotten.}
  addCard: {create: card, with: deckId=deck fields.front=front fields.back=back, set: lapses = 0, show: cardId, doc: Add a card.}
  changeDeck: {update: card, by: cardId, with: deckId=deck, show: cardId, doc: Move a card.}
  setDailyLimit: {update: deck, by: deckId, with: limit=newPerDay, doc: Set how many new cards a day a deck shows.}
tasks:
  lapses:
    pick: c = card if lapses > 1
    say: ['How many times have I forgotten "{c.front}"?', 'lapse count on "{c.front}"?']
    do: findCards(query=c.front)
    tell: c.lapses
    reply: You've forgotten "{c.front}" {c.lapses} times.
  meaning: {pick: c = card, say: ['What Italian word do I have for "{c.back}"?', 'how do my cards say "{c.back}" in Italian?'],
    do: findCards(query=c.back), tell: c.front, reply: 'Your card for "{c.back}" says "{c.front}".'}
  add:
    pick: d = deck; n = new card
    say: ['New card in {d.name}: front "{n.front}", back "{n.back}".',
      'add "{n.front}" / "{n.back}" (front / back) to my {d.name} deck']
    do: deckNames(); addCard(deckId=d, fields.front=n.front, fields.back=n.back)
    reply: I added a card to {d.name} with "{n.front}" on the front and "{n.back}" on the back.
  both_ways:
    pick: d = deck; n = new card
    say: ['In {d.name}, make two cards from "{n.front}" and "{n.back}", one in each direction.',
      'I want "{n.front}" = "{n.back}" in {d.name}, plus a reversed card.']
    do: deckNames(); addCard(deckId=d, fields.front=n.front, fields.back=n.back);
      addCard(deckId=d, fields.front=n.back, fields.back=n.front)
    reply: '{d.name} has two new cards: "{n.front}" to "{n.back}", and "{n.back}" to "{n.front}".'
  worst:
    pick: d = deck; c = card where deck = d highest lapses; e = deck if deckId != d.deckId
    say: ["Which Italian word in my {d.name} deck do I forget most?", "which Italian word has the most lapses in {d.name}?"]
    do: deckNames(); findCards(deckId=d)
    tell: c.front
    reply: The word you forget most in {d.name} is "{c.front}" ({c.back}).
    then: {say: "Move it to {e.name}.", do: "changeDeck(cardId=c, deckId=e)",
      reply: '"{c.front}" is now in your {e.name} deck.'}
  merge:
    pick: a = deck; b = deck if deckId != a.deckId; cs = all card where deck = a
    say: ["Move all the cards from {a.name} into {b.name}.", "empty my {a.name} deck into {b.name}"]
    do: deckNames(); findCards(deckId=a); changeDeck(cardId=cs, deckId=b)
    reply: "All the cards from {a.name} are now in {b.name}: {cs.front}."
  limit:
    pick: d = deck; n = 3..8
    say: ["I'm swamped. Only {n} new cards a day in {d.name}.", "{d.name}: daily new limit {n}"]
    do: deckNames(); setDailyLimit(deckId=d, limit=n)
    reply: Your {d.name} deck is now limited to {n} new cards a day.
  move_two:
    pick: d = deck; a = card if deck != d; b = card if deck != d and cardId != a
    say: ['Move "{a.front}" and "{b.front}" to my {d.name} deck.', 'put the "{a.front}" and "{b.front}" cards in {d.name}']
    do: deckNames(); findCards(query=a.front); findCards(query=b.front); changeDeck(cardId=a, deckId=d);
      changeDeck(cardId=b, deckId=d)
    reply: I moved "{a.front}" and "{b.front}" to your {d.name} deck.
