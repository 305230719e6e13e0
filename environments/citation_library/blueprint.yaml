builtin: true
about: A researcher's reference manager, with collections and notes.
system: You look after my reference library. Never delete an item that a manuscript cites.
error: '{"failed": {"reason": "{message}"}}'
records:
  collection: {key: "@@#@#@", name: [Thesis, Teaching, Reading group, Grant proposal, Review article]}
  item:
    key: "@#@@##@@"
    title, year, citekey: [[Guilds of Ghent, 1998, maes98], [The Salt Roads, 2004, okoro04], [Plague and Wages, 2011, lund11],
      [Wool and Credit, 1987, hart87], [Ledgers of Lucca, 2019, neri19], [River Tolls, 2001, roth01],
        [Fairs of Champagne, 1993, petit93],
      [Herring Towns, 2015, berg15], [Mints and Kings, 2022, shaw22], [Alum Traders, 2008, costa08],
        [Bread Prices, 2026, novak26]]
    collection: -> collection
    citedInManuscript: [true, false]
    _count: 8
  note: {key: "N%%%%%", item: -> item, text: [Check the appendix, Weak on sources, Good maps, Quote the preface,
    Dated but useful]}
tools:
  listCollections: {list: collection, doc: All collections.}
  createCollection: {create: collection, with: name, doc: Make a collection.}
  searchItems: {list: item, by: query?~title collectionKey?=collection, doc: Search the library.}
  addItem: {create: item, with: title year citekey collectionKey=collection, set: citedInManuscript = false, show: key,
    doc: Add a work.}
  moveItem: {update: item, by: itemKey=key, with: collectionKey=collection, doc: File an item under another collection.}
  deleteItem: {delete: item, by: itemKey=key, reply: Deleted., doc: Delete an item for good.}
  addNote: {create: note, with: itemKey=item text writeToken?=@key, doc: Attach a note.}
  getNotes: {list: note, by: itemKey=item, doc: The notes on an item.}
  refreshSession: {renew: true, doc: Renew the sync session.}
tasks:
  key:
    pick: i = item
    say: ["What's the citation key for {i.title}?", "citekey of {i.title}?"]
    do: searchItems(query=i.title)
    tell: i.citekey
    reply: 'The citation key for "{i.title}" is {i.citekey}.'
    then: {say: 'Put a note on it: "cited in chapter 2".', do: "addNote(itemKey=i, text='cited in chapter 2')",
      reply: 'I added the note "cited in chapter 2" to "{i.title}".'}
  folder:
    pick: n = [Conference talk, Archive trip, Book chapter, Seminar]
    say: ['Start a collection called "{n}".', 'new collection "{n}" please']
    do: createCollection(name=n)
    reply: 'Your new collection "{n}" is set up.'
  add:
    pick: n = new item; c = collection
    say: ['Add "{n.title}" ({n.year}) to {c.name}, citekey {n.citekey}.', 'Just read "{n.title}",
      {n.year}. Save it in {c.name} as {n.citekey}.']
    do: listCollections(); addItem(title=n.title, year=n.year, citekey=n.citekey, collectionKey=c)
    reply: 'I added "{n.title}" ({n.year}) to {c.name}, with the citekey {n.citekey}.'
  move:
    pick: i = item; c = collection if key != i.collection
    say: ['"{i.title}" belongs in my {c.name} collection. Move it.', 'refile "{i.title}" under {c.name}']
    do: searchItems(query=i.title); listCollections(); moveItem(itemKey=i, collectionKey=c)
    reply: '"{i.title}" is now filed under {c.name}.'
  drop:
    pick: i = item
    say: ['Delete "{i.title}" from my library.', 'Tidying up: get rid of "{i.title}".']
    do: searchItems(query=i.title)
    cases:
      - {if: i.citedInManuscript = true, refuse: true, reply: 'I didn''t delete "{i.title}", because a manuscript cites it.'}
      - {do: deleteItem(itemKey=i), reply: '"{i.title}" is deleted from your library.'}
  annotate:
    pick: c = collection; xs = all item where collection = c; t = [reread before March, check page numbers, send to Ana]
    say: ['Add the note "{t}" to everything in {c.name}.', 'Each item in my {c.name} collection needs a note saying "{t}".']
    do: listCollections(); searchItems(collectionKey=c); addNote(itemKey=xs, text=t)
    reply: 'Every item in your {c.name} collection now has the note "{t}".'
  direct:
    pick: i = item; t = [see table 4, ask for a scan, compare with the 1st edition]
    say: ['note on item {i.key}: "{t}"', 'Attach "{t}" to item {i.key} as a note.']
    do: addNote(itemKey=i, text=t)
    reply: 'The note "{t}" is attached to item {i.key}.'
  move_two:
    pick: c = collection; a = item if collection != c; b = item if collection != c and key != a
    say: ['Move "{a.title}" and "{b.title}" into my {c.name} collection.', 'refile "{a.title}" and "{b.title}" under {c.name}']
    do: listCollections(); searchItems(query=a.title); searchItems(query=b.title); moveItem(itemKey=a, collectionKey=c);
      moveItem(itemKey=b, collectionKey=c)
    reply: 'I moved "{a.title}" and "{b.title}" into your {c.name} collection.'
