builtin: true
about: Saved links, filed in collections.
results: table
missing: "404 {value}"
records:
  bookmark:
    id: 81000..89999
    title, collection: [[Perfect flatbread, cooking], [Knife skills, cooking], [Miso soup basics, cooking], [Pickling at home,
      cooking],
      [Regex primer, coding], [Rebasing safely, coding], [Grid layouts, coding], [SQL window functions, coding], [Night trains,
      travel],
      [Packing light, travel], [Lisbon on foot, travel], [Alpine huts, travel], [Pruning roses, garden], [Compost ratios, garden],
      [Growing garlic, garden], [Saving seeds, garden]]
    url: "https://reads.example/{title:slug}"
    read_min: 3..45
    _count: 12
tools:
  bm-find: {list: bookmark, by: q?~title/url in?=collection p?=@page, page_size: 5, doc: Search or browse.}
  bm-save: {create: bookmark, with: url title in=collection, reply: "{id}", doc: Save a link. Duplicates are allowed.}
  bm-move: {update: bookmark, by: id, with: to=collection, reply: ok, doc: Refile. A new name makes a new collection.}
  bm-rm: {delete: bookmark, by: id, reply: ok, doc: Delete.}
tasks:
  url:
    pick: b = bookmark
    say: ['link for "{b.title}"?', 'A friend wants that "{b.title}" article I saved. What is the URL?']
    do: bm-find(q=b.title)
    tell: b.url
    reply: 'The link for "{b.title}" is {b.url}'
  save:
    pick: n = new bookmark
    say: ['Bookmark {n.url} as "{n.title}" in {n.collection}.', 'save to {n.collection}: {n.url} (title "{n.title}")']
    do: bm-save(url=n.url, title=n.title, in=n.collection)
    reply: 'Saved {n.url} as "{n.title}" in {n.collection}.'
  quick:
    pick: c = [cooking, coding, travel, garden]; b = bookmark where collection = c lowest read_min
    say: ["I'm in a queue. What's the title of the shortest read in my {c} collection?",
      "quickest thing to read in my {c} collection?"]
    do: bm-find(in=c)
    tell: b.title
    reply: 'The shortest read in your {c} collection is "{b.title}", at {b.read_min} minutes.'
    then: {say: 'Read it. Move it to "finished".', do: "bm-move(id=b, to=finished)",
      reply: 'I moved "{b.title}" to "finished".'}
  dead:
    pick: b = bookmark
    say: ["{b.url} is dead, remove the bookmark", "Please delete my bookmark for {b.url}"]
    do: bm-find(q=b.url); bm-rm(id=b)
    reply: "Your bookmark for {b.url} is deleted."
  copy:
    pick: b = bookmark; c = [favourites, weekend]
    say: ['Keep "{b.title}" where it is, but save a second copy in "{c}".',
      'duplicate the "{b.title}" bookmark into "{c}", same title']
    do: bm-find(q=b.title); bm-save(url=b.url, title=b.title, in=c)
    reply: 'I saved a second copy of "{b.title}" in "{c}". The original is still in {b.collection}.'
  merge:
    pick: c = [cooking, coding, travel, garden]; bs = all bookmark where collection = c; t = [someday, hobbies]
    say: ['Move all my {c} bookmarks to "{t}".', 'tidying up: empty {c} into a collection called "{t}"']
    do: bm-find(in=c); bm-move(id=bs, to=t)
    reply: 'All your {c} bookmarks are now in "{t}": {bs.title}.'
  replace:
    pick: b = bookmark; u = "https://mirror.example/a/#####"
    say: ['"{b.title}" has moved to {u}. Save that with the same title and collection, and delete the old bookmark.',
      'replace my "{b.title}" bookmark with {u}, keeping title and collection']
    do: bm-find(q=b.title); bm-save(url=u, title=b.title, in=b.collection); bm-rm(id=b)
    reply: 'I saved {u} as "{b.title}" in {b.collection} and deleted the old bookmark.'
  read_two:
    pick: a = bookmark; b = bookmark if id != a
    say: ['I have read "{a.title}" and "{b.title}". Move both to "finished".', 'put "{a.title}" and "{b.title}" in "finished"']
    do: bm-find(q=a.title); bm-find(q=b.title); bm-move(id=a, to=finished); bm-move(id=b, to=finished)
    reply: '"{a.title}" and "{b.title}" are both in "finished" now.'
