builtin: true
about: Small-business accounting, with clients, invoices, payments, credit notes and quotes.
system: You do the books for a design studio. Raise no invoice for a client on credit hold.
error: '{"Fault": {"type": "ValidationFault", "Message": "{message}"}}'
records:
  client: {id: 10..99, name: company, billingEmail: email,
    creditHoldCase: [null, HOLD-140, null, HOLD-372, null, HOLD-518, null, null, HOLD-903, null], _count: 10}
  service: {sku: "SV-@@#", "name, priceEur": [[Logo design, 1400], [Brochure layout, 650], [Site audit, 900], [Photo shoot, 780],
      [Icon set, 520]]}
  invoice:
    number: "2030-0###"
    clientId: -> client
    memo: [Autumn campaign, Packaging, Annual report, Shop signage, Menu cards, Trade stand]
    totalEur: 800..4000 by 50
    balanceEur: = totalEur
    dueDate: date -3..25
    _count: 18
  payment: {id: "PMT####", invoice: -> invoice, amountEur: 0..0, method: transfer | card | cheque, _count: 0}
  credit: {id: "CN-####", clientId: -> client, amountEur: 20..200 by 10, _count: 2}
  reminder: {id: "RM####", invoice: -> invoice, _count: 2}
  quote: {number: "Q-###", clientId: -> client, totalEur: 500..5000 by 100, _count: 4}
tools:
  clientSearch: {list: client, by: name~, doc: Search clients.}
  clientGet: {get: client, by: id, doc: Read a client.}
  clientCreate: {create: client, with: name billingEmail, set: creditHoldCase = null, doc: Add a client.}
  clientUpdate: {update: client, by: id, with: billingEmail, doc: Change where invoices are sent.}
  serviceList: {list: service, doc: The price list.}
  invoiceList: {list: invoice, by: clientId? startPosition?=@offset, page_size: 8, doc: List invoices.}
  invoiceGet: {get: invoice, by: number, doc: Read an invoice.}
  invoicePreview: {like: invoiceGet, by: docNumber=number, results: text, doc: An invoice as printable text.}
  invoiceCreate: {create: invoice, with: clientId memo totalEur dueDate requestId?=@key, doc: Raise and email an invoice.}
  invoiceSetDueDate: {update: invoice, by: number, with: dueDate, doc: Change a due date.}
  invoiceRemind: {create: reminder, with: number=invoice, reply: Reminder sent., doc: Email a payment reminder.}
  paymentRecord:
    {create: payment, with: number=invoice amountEur method, set: invoice.balanceEur = invoice.balanceEur - amountEur,
     doc: Record money received against an invoice.}
  paymentList: {list: payment, by: number=invoice, doc: Payments on an invoice.}
  creditNoteCreate: {create: credit, with: clientId amountEur, doc: Issue a credit note.}
  creditNoteList: {list: credit, by: clientId, doc: A client's credit notes.}
  quoteList: {list: quote, by: clientId?, doc: List quotes. These are not owed.}
  quoteDelete: {delete: quote, by: number, doc: Delete a quote.}
  reportReceivables: {count: invoice, by: clientId?, sum: balanceEur, doc: Outstanding balance.}
  taxRateList: {reply: [{name: Standard, pct: 21}, {name: Reduced, pct: 9}], doc: VAT rates.}
tasks:
  due:
    pick: i = invoice
    say: ["When is invoice {i.number} due, and what's left to pay?", "balance and due date on inv {i.number}"]
    do: invoiceGet(number=i)
    tell: i.dueDate; i.balanceEur
    reply: "Invoice {i.number} has a due date of {i.dueDate}, with €{i.balanceEur} left to pay."
  part_payment:
    pick: i = invoice; x = 200..700 by 50
    say: ["A transfer of €{x} came in for invoice {i.number}. Record it.",
      "book {x} eur against invoice {i.number}, bank transfer"]
    do: paymentRecord(number=i, amountEur=x, method=transfer)
    reply: "The €{x} transfer is recorded against invoice {i.number}."
  settle:
    pick: i = invoice
    say: ["Invoice {i.number} has been paid in full by cheque. Please enter that.",
      "cheque arrived for the whole of invoice {i.number}"]
    do: invoiceGet(number=i); paymentRecord(number=i, amountEur=i.balanceEur, method=cheque)
    reply: "I recorded a cheque payment for the full balance of invoice {i.number}."
  owed:
    pick: i = invoice
    say: ["How much does {i.clientId.name} owe on invoices altogether?", "outstanding invoice total for {i.clientId.name}?"]
    do: clientSearch(name=i.clientId.name); t = reportReceivables(clientId=i.clientId)
    tell: t.sum
    reply: "{i.clientId.name} owes €{t.sum} on invoices in total."
    then: {say: "Issue them a €75 credit note for the late delivery.",
      do: "creditNoteCreate(clientId=i.clientId, amountEur=75)",
      reply: "A €75 credit note has been issued to {i.clientId.name}."}
  bill:
    pick: c = client; s = service; d = date 14..40
    say: ['Invoice {c.name} for "{s.name}" (use that as the memo) at list price, due {d}.',
      'Bill {c.name} our listed price for {s.name}. Memo "{s.name}", payable by {d}.']
    do: clientSearch(name=c.name)
    cases:
      - if: c.creditHoldCase != null
        refuse: true
        reply: "I haven't raised the invoice, because {c.name} is on credit hold (case {c.creditHoldCase})."
      - do: serviceList(); invoiceCreate(clientId=c, memo=s.name, totalEur=s.priceEur, dueDate=d)
        reply: 'Invoiced {c.name} the list price of €{s.priceEur}, with the memo "{s.name}", due {d}.'
  chase:
    pick: c = client; is = all invoice where clientId = c; e = email
    say: ["{c.name} now takes bills at {e}. Update that, then send a reminder for each of their invoices.",
      "Change the billing email of {c.name} to {e} and re-chase every invoice they have."]
    do: clientSearch(name=c.name); clientUpdate(id=c, billingEmail=e); invoiceList(clientId=c); invoiceRemind(number=is)
    reply: "The billing email for {c.name} is now {e}, and I sent reminders for invoices {is.number}."
  first_invoice:
    pick: n = new client; x = 300..1500 by 100; d = date 7..30
    say: ['New client {n.name}, {n.billingEmail}. Invoice them €{x}, memo "Deposit", due {d}, and give me the number.',
      'set up {n.name} ({n.billingEmail}) and raise a "Deposit" invoice, {x} euros, due {d}. invoice number?']
    do: c = clientCreate(name=n.name, billingEmail=n.billingEmail);
      i = invoiceCreate(clientId=c.id, memo=Deposit, totalEur=x, dueDate=d)
    tell: i.number
    reply: '{n.name} is set up with {n.billingEmail}, and I raised their "Deposit" invoice for €{x}, due {d}. Its number is
      {i.number}.'
  two_cheques:
    pick: a = invoice; b = invoice if clientId = a.clientId and number != a
    say: ["{a.clientId.name} sent a cheque that settles invoices {a.number} and {b.number}. Please record it against both.",
      "invoices {a.number} and {b.number} were both paid in full by cheque, enter the payments"]
    do: invoiceGet(number=a); invoiceGet(number=b); paymentRecord(number=a, amountEur=a.balanceEur, method=cheque);
      paymentRecord(number=b, amountEur=b.balanceEur, method=cheque)
    reply: "Invoices {a.number} and {b.number} are both recorded as paid in full by cheque."
