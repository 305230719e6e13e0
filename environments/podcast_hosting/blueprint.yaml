builtin: true
about: A podcast network's shows, episodes and sponsor slots.
system: "`over_db` is how far an episode exceeds our loudness limit. If it is above 0, do not publish."
records:
  show: {slug: "sh-%%%%", name: [Deep Roots, Night Shift, Small Change, Field Notes, Loose Ends], subscribers: 800..42000}
  episode:
    guid: uuid
    show: -> show
    title: [The Seed Vault, Lost Luggage, Owls, A Town Without Cash, Salt, The Last Lighthouse, Bees in Winter, Paper Maps,
      Tunnels, Rust,
      The Long Queue, Echoes, Borrowed Time, Mud, Low Water, Clockmakers, Ice Roads, The Spare Key]
    state, over_db, downloads: [[draft, 0, 0], [draft, 2.4, 0], [live, 0, 5120], [draft, 0, 0], [live, 0, 18344], [draft, 3.7, 0],
      [live, 0, 927], [live, 0, 7761], [draft, 1.6, 0], [live, 0, 2409], [draft, 0, 0], [live, 0, 11873], [live, 0, 3386],
        [draft, 0, 0]]
  slot: {id: "ad_####", episode: -> episode, sponsor: company, position: pre | mid | post, _count: 3}
  chapter: {id: "ch_####", episode: -> episode, label: [Interview, Listener mail, Background, The twist, Recap],
    start_s: 90..1500 by 30, _count: 2}
tools:
  shows-list: {list: show, doc: The network's shows.}
  episodes-list: {list: episode, by: show? title?~ state? page?=@page, page_size: 6, show: guid title state over_db,
    doc: Find episodes.}
  episode-stats: {get: episode, by: guid, show: title downloads, doc: Lifetime downloads.}
  analytics-export: {like: episode-stats, by: episode=guid, results: csv, doc: Download figures as CSV.}
  episode-publish: {update: episode, by: guid, set: state = live, show: guid state, doc: Release a draft.}
  ad-insert: {create: slot, with: guid=episode sponsor position dedupe?=@key, doc: Add a sponsor slot.}
  chapter-add: {create: chapter, with: guid=episode label start_s, doc: Add a chapter marker.}
  chapters-list: {list: chapter, by: guid=episode, lag: true,
    doc: Markers in the public feed. It is cached and trails by one request.}
tasks:
  subs: {pick: s = show, say: ["How many subscribers has {s.name}?", "sub count for {s.name}, for the media kit"],
    do: shows-list(), tell: s.subscribers, reply: "{s.name} has {s.subscribers} subscribers."}
  downloads:
    pick: e = episode if state = live
    say: ['How many downloads has "{e.title}" had?', 'downloads on "{e.title}"?']
    do: episodes-list(title=e.title); episode-stats(guid=e)
    tell: e.downloads
    reply: '"{e.title}" has had {e.downloads} downloads.'
  publish:
    pick: e = episode if state = draft
    say: ['Publish "{e.title}".', 'The edit of "{e.title}" is signed off, release it.']
    do: episodes-list(title=e.title)
    cases:
      - if: e.over_db > 0
        refuse: true
        reply: I didn't publish "{e.title}", because it's {e.over_db} dB over the loudness limit.
      - do: episode-publish(guid=e)
        reply: '"{e.title}" is now live.'
  chapter:
    pick: e = episode; n = new chapter; a = new slot
    say: ['Mark a chapter "{n.label}" at {n.start_s} seconds in "{e.title}".', '"{e.title}" needs a chapter: "{n.label}",
      {n.start_s}s in']
    do: episodes-list(title=e.title); chapter-add(guid=e, label=n.label, start_s=n.start_s)
    reply: I added the chapter "{n.label}" at {n.start_s} seconds into "{e.title}".
    then: {say: 'That episode also needs a {a.position}-roll for our sponsor {a.sponsor}.',
      do: "ad-insert(guid=e, sponsor=a.sponsor, position=a.position)",
      reply: '"{e.title}" now has a {a.position}-roll for {a.sponsor}.'}
  campaign:
    pick: s = show; es = all episode where show = s and state = live; a = new slot
    say: ['{a.sponsor} bought a {a.position}-roll on every live episode of {s.name}. Insert them.',
      'add a {a.position}-roll for {a.sponsor} to all live {s.name} episodes']
    do: shows-list(); episodes-list(show=s, state=live); ad-insert(guid=es, sponsor=a.sponsor, position=a.position)
    reply: "I inserted a {a.position}-roll for {a.sponsor} in every live episode of {s.name}: {es.title}."
  slot:
    pick: e = episode; a = new slot
    say: ['{a.position}-roll for {a.sponsor} on episode {e.guid} please',
      'Give {a.sponsor} a {a.position}-roll in episode {e.guid}.']
    do: ad-insert(guid=e, sponsor=a.sponsor, position=a.position)
    reply: The {a.position}-roll for {a.sponsor} has been added to episode {e.guid}.
  pair:
    pick: a = episode if state = live; b = episode if state = live and guid != a.guid
    say: ['Give me the downloads for "{a.title}" and "{b.title}".',
      'A sponsor asks how many downloads "{a.title}" and "{b.title}" each got.']
    do: episodes-list(title=a.title); episodes-list(title=b.title); episode-stats(guid=a); episode-stats(guid=b)
    tell: a.downloads; b.downloads
    reply: So far "{a.title}" has had {a.downloads} downloads, and "{b.title}" has had {b.downloads}.
