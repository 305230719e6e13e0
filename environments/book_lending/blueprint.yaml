builtin: true
about: A neighbourhood book-lending shelf, with loans and renewals.
system: Volunteers run this shelf. A loan may be renewed twice at most.
results: table
error: "!! {message}"
records:
  reader: {card: "R####", name: person, fines: 4.00..9.50, _count: 7}
  copy:
    barcode: "3###-####"
    title: [Middlemarch, Persuasion, Moby-Dick, Dracula, Kim, Ivanhoe, Cranford, Nostromo, Villette, Kidnapped, Candide, Germinal]
    bay: "@#"
  loan:
    id: 10000..19999
    reader: -> reader
    title: [Jane Eyre, Hard Times, Lord Jim, Silas Marner, Ethan Frome, Howards End, Black Beauty, Little Women, Dead Souls,
      Oblomov,
      The Odyssey, War and Peace, Vanity Fair, Tom Jones]
    due: date 1..12
    renewals: [0, 1, 2]
  request: {id: "Q###", reader: -> reader, copy: -> copy, _count: 3}
tools:
  reader_search: {list: reader, by: name~, doc: Readers with their fines.}
  shelf_search: {list: copy, by: title~, doc: Copies on the shelf now.}
  loan_list: {list: loan, by: card?=reader title?~, doc: Books that are out.}
  loan_renew: {update: loan, by: loan=id, set: due = due + 14; renewals = renewals + 1, reply: Renewed., doc: Add two weeks.}
  loan_return: {delete: loan, by: loan=id, reply: Returned to the sorting trolley., doc: Check a book in.}
  request_add: {create: request, with: card=reader barcode=copy, reply: "Request {id}", doc: Have a copy put aside.}
  fine_pay: {update: reader, by: card, with: paid-fines, doc: Record money paid towards fines.}
tasks:
  bay: {pick: c = copy, say: ["which bay is {c.title} in?", "I can't find {c.title}. Where is it shelved?"],
      do: shelf_search(title=c.title),
    tell: c.bay, reply: "{c.title} is in bay {c.bay}."}
  renew:
    pick: l = loan
    say: ["{l.reader.name} wants to renew {l.title}.", "Renew {l.title} please, they haven't finished it yet."]
    do: loan_list(title=l.title)
    cases:
      - {if: l.renewals >= 2, refuse: true,
        reply: "I couldn't renew {l.title}: it has already been renewed {l.renewals} times, which is the limit."}
      - {do: loan_renew(loan=l), reply: "{l.title} is renewed for another two weeks."}
  bag:
    pick: r = reader; ls = all loan where reader = r
    say: ["{r.name} brought back everything they had. Check it all in.", "return all of {r.name}'s books"]
    do: reader_search(name=r.name); loan_list(card=r); loan_return(loan=ls)
    reply: "All of {r.name}'s books are checked in: {ls.title}."
  aside:
    pick: r = reader; c = copy
    say: ["Put {c.title} aside for {r.name}.", "{r.name} phoned to request {c.title}. Can you log that?"]
    do: reader_search(name=r.name); shelf_search(title=c.title); request_add(card=r, barcode=c)
    reply: "I logged a request to put {c.title} aside for {r.name}."
  fine:
    pick: r = reader; m = 2..4
    say: ["Card {r.card} paid ${m} towards fines.", "${m} in the tin from {r.card}, take it off their fines"]
    do: fine_pay(card=r, paid=m)
    reply: "The ${m} payment towards fines is recorded on card {r.card}."
  soonest:
    pick: r = reader; l = loan where reader = r lowest due
    say: ["Which of {r.name}'s books is due first?", "title of the next book {r.name} has to bring back?"]
    do: reader_search(name=r.name); loan_list(card=r)
    tell: l.title
    reply: "The next book due from {r.name} is {l.title}, on {l.due}."
    then: {say: "It's here on the desk, in fact. Check it in.", do: loan_return(loan=l), reply: "{l.title} is checked in."}
  owed: {pick: r = reader, say: ["What does {r.name} owe?", "fines for {r.name}?"], do: reader_search(name=r.name),
    tell: r.fines, reply: "{r.name} owes {r.fines} in fines."}
  renew_two:
    pick: a = loan if renewals < 2; b = loan if renewals < 2 and reader = a.reader and id != a
    say: ["{a.reader.name} would like to renew {a.title} and {b.title}.", "renew {a.title} and {b.title} please"]
    do: loan_list(title=a.title); loan_list(title=b.title); loan_renew(loan=a); loan_renew(loan=b)
    reply: "I renewed both {a.title} and {b.title} for another two weeks."
  drop_box:
    pick: a = loan; b = loan if id != a
    say: ["{a.title} and {b.title} were in the returns box. Check them in.",
      "just got {a.title} and {b.title} back, check both in"]
    do: loan_list(title=a.title); loan_list(title=b.title); loan_return(loan=a); loan_return(loan=b)
    reply: "Both {a.title} and {b.title} are checked in."
