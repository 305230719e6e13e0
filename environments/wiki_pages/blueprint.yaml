builtin: true
about: An internal wiki whose pages are addressed by slug.
system: ""
results: text
missing: "The {record} \"{value}\" does not exist."
records:
  page:
    slug: "kb-####"
    title, space: [[Release checklist, ENG], [Coding style, ENG], [Incident guide, ENG], [Parental leave, HR], [First week, HR],
      [Pay calendar, HR], [Discount rules, SALES], [Demo script, SALES], [Territory map, SALES], [Desk booking, OPS], [Post room,
      OPS]]
    maintainer: person
    revision: 2..40
    views_30d: 5..900
    state: current | current | current | outdated
  comment: {id: 7000..7999, page: -> page,
    text: [Is this still right?, Very useful, The second link is dead, Needs a diagram], _count: 9}
  watch: {id: "w###", page: -> page, user: username, _count: 4}
tools:
  wiki-search: {list: page, by: q~title, show: slug title space, doc: Search page titles.}
  wiki-space: {list: page, by: key=space, show: slug title views_30d state, results: table,
    doc: A space's pages with their traffic.}
  wiki-page: {get: page, by: slug, doc: Page details.}
  wiki-edit:
    {update: page, by: slug, with: title? maintainer? state?, set: revision = revision + 1, reply: "Saved revision {revision}.",
     doc: Change page properties. Every save makes a revision.}
  wiki-comment: {create: comment, with: slug=page text, reply: "Comment {id} added.", doc: Comment on a page.}
  wiki-comments: {list: comment, by: slug=page, doc: Read a page's comments.}
  wiki-watch: {create: watch, with: slug=page user, unique: page user, reply: "{user} is watching.",
    doc: Subscribe a user to changes.}
tasks:
  revision:
    pick: p = page
    say: ["What revision is {p.slug} at?", "I printed {p.slug} a while ago. Which revision is the latest?"]
    do: wiki-page(slug=p)
    tell: p.revision
    reply: "{p.slug} is at revision {p.revision}."
  maintainer:
    pick: p = page
    say: ['Who maintains "{p.title}"?', 'who do i ask about the {p.title} page']
    do: wiki-search(q=p.title); wiki-page(slug=p)
    tell: p.maintainer
    reply: '{p.maintainer} maintains the "{p.title}" page.'
    then: {say: 'Leave a comment there: "Please review this quarter"',
      do: "wiki-comment(slug=p, text='Please review this quarter')",
      reply: 'I left the comment "Please review this quarter" on "{p.title}".'}
  popular:
    pick: s = [ENG, HR, SALES, OPS]; p = page where space = s highest views_30d
    say: ["Most-read page in the {s} space over 30 days, and its views?",
      "Which {s} page gets the most traffic, and how many views?"]
    do: wiki-space(key=s)
    tell: p.title; p.views_30d
    reply: The most-read page in {s} is "{p.title}", with {p.views_30d} views over 30 days.
  remark:
    pick: p = page; t = ['Step 3 is missing', 'The screenshots are old', 'Can we add an example?']
    say: ['Comment "{t}" on {p.slug}.', 'on {p.slug}, add the comment "{t}"']
    do: wiki-comment(slug=p, text=t)
    reply: Your comment "{t}" is now on {p.slug}.
  handover:
    pick: p = page; who = person; u = username
    say: ['{who} takes over "{p.title}". Make them maintainer, and subscribe user {u} to the page.',
      'Two things for the {p.title} page: maintainer is now {who}, and {u} wants to watch it.']
    do: wiki-search(q=p.title); wiki-edit(slug=p, maintainer=who); wiki-watch(slug=p, user=u)
    reply: '{who} is now the maintainer of "{p.title}", and {u} is watching the page.'
  flag_two:
    pick: a = page if state = current; b = page if state = current and slug != a
    say: ['Mark "{a.title}" and "{b.title}" as outdated.',
      'After the reorg both "{a.title}" and "{b.title}" are outdated. Flag the pages.']
    do: wiki-search(q=a.title); wiki-search(q=b.title); wiki-edit(slug=a, state=outdated); wiki-edit(slug=b, state=outdated)
    reply: I marked both "{a.title}" and "{b.title}" as outdated.
  freeze:
    pick: s = [ENG, HR, SALES]; ps = all page where space = s; t = ['Moving to the new wiki soon', 'No edits during the audit']
    say: ['Put the comment "{t}" on every page of the {s} space.', 'each page in space {s} needs this comment: "{t}"']
    do: wiki-space(key=s); wiki-comment(slug=ps, text=t)
    reply: 'I put the comment "{t}" on every page in the {s} space: {ps.title}.'
