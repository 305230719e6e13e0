about: "A public library's catalogue, members and holds."
system: "You work at a library desk. Place no hold for a member who owes more than $10."
records:
  member:
    card: "M-#####"
    name: person
    owes_usd: 0.00..18.00
  book:
    id: "bk_%%%%%%"
    title, author: [["Emma", "Jane Austen"], ["Walden", "Henry Thoreau"], ["Ulysses", "James Joyce"], ["Beloved", "Toni Morrison"], ["Dune", "Frank Herbert"], ["Kindred", "Octavia Butler"], ["Rebecca", "Daphne du Maurier"], ["Solaris", "Stanislaw Lem"]]
    shelf: "@##"
  hold:
    id: "H####"
    member: -> member
    book: -> book
    collect_by: date 1..14
    status: waiting | ready | cancelled
tools:
  find_member:
    list: member
    by: name~
    doc: "Search for members by name."
  search_books:
    list: book
    by: query~title/author
    doc: "Search the catalogue."
  list_holds:
    list: hold
    by: card=member status?
    doc: "List a member's holds."
  place_hold:
    create: hold
    with: card=member book_id=book collect_by
    set: status = waiting
    doc: "Reserve a book."
  cancel_hold:
    update: hold
    by: hold_id=id
    set: status = cancelled
    refuse:
      status = cancelled: "Hold {id} is already cancelled."
    doc: "Cancel a hold."
tasks:
  shelf:
    pick: b = book
    say: ["Where do we keep {b.title}?", "Someone is asking for {b.title}. Which shelf is it on?"]
    do: search_books(query=b.title)
    tell: b.shelf
    reply: "{b.title} is on shelf {b.shelf}."
  cancel:
    pick: h = hold if status != cancelled
    say: "{h.member.name} no longer wants {h.book.title}. Please cancel the hold."
    do: find_member(name=h.member.name); search_books(query=h.book.title); list_holds(card=h.member); cancel_hold(hold_id=h)
    reply: "I cancelled {h.member.name}'s hold on {h.book.title}."
  hold:
    pick: m = member; b = book; day = date 2..10
    say: "Reserve {b.title} for {m.name} until {day} and give me the hold number."
    do: find_member(name=m.name)
    cases:
      - if: m.owes_usd > 10
        refuse: true
        reply: "I placed no hold, since {m.name} owes ${m.owes_usd} and the limit is $10."
      - do: search_books(query=b.title); h = place_hold(card=m, book_id=b, collect_by=day)
        tell: h.id
        reply: "{b.title} is reserved for {m.name} until {day}, as hold {h.id}."
