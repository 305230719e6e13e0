builtin: true
about: Kanban boards with cards, members and checklists.
system: Team agreement - a card goes to doing only if nothing blocks it. When it has a blocker,
  leave it and quote the blocker's ticket.
error: '{"message": "{message}", "error": "ERROR"}'
records:
  board: {id: "%%%%%%%%", name: [Website, Mobile app, Trade show, Office move], _count: 4}
  member: {id: "m%%%%%", fullName: person, _count: 7}
  card:
    id: "c%%%%%%%"
    title: [Agree the budget, Pick a supplier, Write the brief, Get legal sign-off, Draft the FAQ, Plan the timeline,
      Collect feedback,
      List the risks, Choose colours, Brief the agency, Check accessibility, Prepare the announcement, Order signage,
      Hold a retro,
      Update stakeholders, Compare quotes, Book a photographer, Proofread the copy]
    board: -> board
    column: backlog | backlog | backlog | doing | review
    assignee: -> member
    points: [1, 2, 3, 5, 8]
    blockedBy: maybe "DEP-###"
    _count: 15
  item: {id: "ci####", card: -> card, label: [Ask finance, Share a draft, Set a date], _count: 4}
tools:
  getBoards: {list: board, doc: All boards.}
  getBoardMembers: {list: member, doc: Everyone who can be assigned.}
  getCards: {list: card, by: boardId=board column? page?=@page, page_size: 5, doc: The cards on a board.}
  searchCards: {list: card, by: text~title, doc: Search card titles on all boards.}
  createCard: {create: card, with: boardId=board title points, set: column = backlog, show: id title column,
    doc: Add a backlog card.}
  moveCard: {update: card, by: cardId=id, with: column, show: id column, doc: Move a card to a column.}
  assignCard: {update: card, by: cardId=id, with: memberId=assignee, show: id assignee, doc: Assign a card.}
  patchCard: {like: assignCard, by: id, with: fields.owner=assignee, doc: Set a card's owner through the older endpoint.}
  addChecklistItem: {create: item, with: cardId=card label, show: id, doc: Append an item to a card's checklist.}
  getChecklist: {list: item, by: cardId=card, doc: A card's checklist.}
  deleteCard: {delete: card, by: cardId=id, doc: Delete a card.}
tasks:
  points:
    pick: c = card
    say: ['How many points did we give "{c.title}"?', 'estimate on the "{c.title}" card?']
    do: searchCards(text=c.title)
    tell: c.points
    reply: 'The points estimate on "{c.title}" is {c.points}.'
  review:
    pick: c = card if column = doing
    say: ["Card {c.id} is ready for review.", "move {c.id} over to review"]
    do: moveCard(cardId=c, column=review)
    reply: "Card {c.id} is now in review."
  start:
    pick: c = card if column = backlog
    say: ['I am starting on "{c.title}". Move it to doing.', 'pull "{c.title}" into doing']
    do: searchCards(text=c.title)
    cases:
      - if: c.blockedBy != null
        refuse: true
        tell: c.blockedBy
        reply: "I didn't move \"{c.title}\" to doing, because it's blocked by {c.blockedBy}."
      - do: moveCard(cardId=c, column=doing)
        reply: 'Nothing blocks "{c.title}", so I moved it to doing.'
  create:
    pick: n = new card; b = board
    say: ['New card on {b.name}: "{n.title}", points: {n.points}.',
      'Put "{n.title}" in the {b.name} backlog, sized at {n.points}.']
    do: getBoards(); c = createCard(boardId=b, title=n.title, points=n.points)
    reply: '"{n.title}" is in the {b.name} backlog, with a points estimate of {n.points}.'
    then: {say: 'Start its checklist with "Find an owner".', do: "addChecklistItem(cardId=c.id, label='Find an owner')",
      reply: 'Added "Find an owner" to the checklist of "{n.title}".'}
  checklist:
    pick: c = card; a = ['Check last year', 'Ask for examples']; b = ['Write it up', 'Tell the team']
    say: ['Add "{a}" and "{b}" to the checklist of "{c.title}".', '"{c.title}" needs two more checklist items: "{a}", "{b}"']
    do: searchCards(text=c.title); addChecklistItem(cardId=c, label=a); addChecklistItem(cardId=c, label=b)
    reply: 'The checklist of "{c.title}" now includes "{a}" and "{b}".'
  delegate:
    pick: n = new card; b = board; m = member
    say: ['Create "{n.title}" on the {b.name} board (points: {n.points}) and give it to {m.fullName}.',
      '{m.fullName} volunteered for "{n.title}". Add it to {b.name} with an estimate of {n.points} and assign it.']
    do: getBoards(); getBoardMembers(); c = createCard(boardId=b, title=n.title, points=n.points);
      assignCard(cardId=c.id, memberId=m)
    reply: 'I created "{n.title}" on the {b.name} board, sized at {n.points}, and assigned it to {m.fullName}.'
  heaviest:
    pick: b = board; c = card where board = b highest points; m = member if id != c.assignee
    say: ["Hand the card with the most points on {b.name} to {m.fullName}, and tell me which one that is.",
      "{m.fullName} has spare time. Assign them the biggest card on {b.name}. Which is it?"]
    do: getBoards(); getCards(boardId=b); getBoardMembers(); assignCard(cardId=c, memberId=m)
    tell: c.title
    reply: "The biggest card on {b.name} is \"{c.title}\", sized at {c.points}. It's now assigned to {m.fullName}."
