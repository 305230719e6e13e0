builtin: true
about: One person's mailbox, with folders, drafts and an address book.
results: text
error: "NO [{message}]"
records:
  contact: {name: person, address: email, organisation: company, _count: 12}
  mail:
    uid: 4100..4990
    sender: -> contact
    subject, body: [[Boiler service, "Our engineer comes Friday. Reference BS-4471."], [Lease renewal,
      "Rent stays as is. Ref LR-208."],
      [Choir rehearsal, We start at seven this week.], [Tax return, Two receipts are still missing.],
      [Ski trip, The chalet is booked.], [Book club, Next up is Middlemarch.], [Roof quote, We can start in March.],
      [School photos, Orders close soon.], [Conference slides, Here is the final deck.], [Allotment fees,
      Fees are due this month.]]
    size_kb: 4..900
    folder: inbox | inbox | inbox | archive
  sent: {id: "<%%%%%%%%@mail.example>", to: email, subject: [Hello again, Dinner, Keys], body: [See you soon.], _count: 3}
tools:
  search_mail:
    {list: mail, by: subject?~ from?~sender folder?, show: uid from=sender subject folder,
     doc: "Search received mail. Give any of part of a subject, part of a sender's name, or a folder. Returns headers only."}
  read_mail: {get: mail, by: uid, show: uid from=sender reply_to=sender.address subject body size_kb,
    doc: Open one message in full.}
  move_mail: {update: mail, by: uid, with: to_folder=folder, reply: "Message {uid} is now in {folder}.", doc: File a message.}
  delete_mail: {delete: mail, by: uid, reply: "Message {uid} expunged.", doc: Delete a message for good.}
  send_mail: {create: sent, with: to subject body, reply: "250 Queued as {id}", doc: Send a plain-text email to one address.}
  list_sent:
    {list: sent, by: to?, show: id to subject, lag: true,
     doc: "List the Sent folder. It syncs in the background, so look twice for mail that has only just gone."}
  address_book: {list: contact, by: name~, doc: Look someone up in the address book.}
  reauthenticate: {renew: true, doc: Sign in to the mail server again.}
tasks:
  address:
    pick: c = contact
    say: ["what email do I have for {c.name}?", "I'm filling in a form and need {c.name}'s email address."]
    do: address_book(name=c.name)
    tell: c.address
    reply: The address you have for {c.name} is {c.address}.
  sender:
    pick: m = mail
    say: ['Who sent me "{m.subject}"?', 'There was a mail called "{m.subject}". Who was it from?']
    do: search_mail(subject=m.subject)
    tell: m.sender.name
    reply: '"{m.subject}" came from {m.sender.name}.'
    then: {say: "Right, I don't need it. Delete it for good.", do: delete_mail(uid=m),
      reply: 'I deleted "{m.subject}" for good.'}
  note:
    pick: to = email; b = ['I am off sick today.', 'My train is cancelled.', 'I have a dentist visit at nine.']
    say: ['Email {to}, subject "This morning", body "{b}"', 'quick mail to {to} titled "This morning" saying "{b}"']
    do: send_mail(to=to, subject='This morning', body=b)
    reply: Your email "This morning" is queued to go to {to}, saying "{b}"
  write:
    pick: c = contact; s = ['Thank you', 'Saturday']; b = ['It was lovely to see you.', 'We had a wonderful time.']
    say: ['Write to {c.name} with the subject "{s}" and the text "{b}"', 'Could you mail {c.name} "{b}"? Subject line "{s}".']
    do: address_book(name=c.name); send_mail(to=c.address, subject=s, body=b)
    reply: I wrote to {c.name} with the subject "{s}" and the text "{b}" It's queued for delivery.
  size:
    pick: m = mail
    say: ['How big is the "{m.subject}" email?', 'I am near my quota. How much space does "{m.subject}" take up?']
    do: search_mail(subject=m.subject); read_mail(uid=m)
    tell: m.size_kb
    reply: The "{m.subject}" email takes up {m.size_kb} KB.
  answer_and_file:
    pick: m = mail if folder = inbox; b = ['Got it, thanks.', 'I will ring you about this.']
    say: ['Answer the "{m.subject}" mail with "{b}" Keep the subject line as it is, then archive the original.',
      'Reply "{b}" to the "{m.subject}" email (leave the subject unchanged) and archive it.']
    do: search_mail(subject=m.subject); read_mail(uid=m); send_mail(to=m.sender.address, subject=m.subject, body=b);
      move_mail(uid=m, to_folder=archive)
    reply: Your reply "{b}" is queued to go to {m.sender.name} under the same subject, and I archived the original
      "{m.subject}" email.
  forward:
    pick: m = mail; c = contact if name != m.sender
    say: ['Send {c.name} a copy of the "{m.subject}" email, with the same subject and text.',
      '{c.name} should see "{m.subject}". Send an exact copy of its subject and text.']
    do: search_mail(subject=m.subject); read_mail(uid=m); address_book(name=c.name);
      send_mail(to=c.address, subject=m.subject, body=m.body)
    reply: A copy of "{m.subject}", with the same subject and text, is queued to go to {c.name} at {c.address}.
