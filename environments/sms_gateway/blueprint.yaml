builtin: true
about: A text message gateway with delivery receipts and an opt-out register.
system: |
  Messaging desk for a furniture delivery firm.
  Before texting a customer by name, check their consent. Never text one who has opted out.
results: xml
error: "<RestException><Message>{message}</Message></RestException>"
missing: "20404 {record} {value} was not found"
records:
  contact:
    number: "+447700900###"
    name: person
    consent: [opted_in, opted_out]
    consent_ref: "CN#####"
    _count: 14
  sms:
    sid: "SM%%%%%%%%%%"
    to: -> contact
    body: [Your sofa is on the van, Your table arrives Tuesday, We missed you today, Your bed has left the depot]
    status, carrier_code: [[delivered, 20000], [undelivered, 30003], [delivered, 20000], [undelivered, 30006]]
    price_gbp: 0.03..0.09
    _if: to.consent = opted_in
    _count: 9
tools:
  LookupContact: {list: contact, by: Name~name, doc: Find customers and their consent by name.}
  SendMessage:
    {create: sms, with: To=to Body=body ClientRef?=@key, set: status = queued, show: sid status,
     notes: {To: E.164 number, ClientRef: A repeat with the same reference is not sent twice.}, doc: Queue one text.}
  FetchMessage: {get: sms, by: Sid=sid, doc: Fetch a message with its delivery receipt.}
  ListMessages: {list: sms, by: To=to, show: sid status price_gbp, doc: List texts sent to a number. Bodies are redacted.}
  OptOut: {update: contact, by: Number=number, set: consent = opted_out, show: number consent, doc: Record a STOP request.}
tasks:
  receipt:
    pick: s = sms if status = undelivered
    say: ["{s.sid} never arrived. What code did the carrier give?", "carrier code for {s.sid} pls"]
    do: FetchMessage(Sid=s)
    tell: s.carrier_code
    reply: "The carrier gave code {s.carrier_code} for {s.sid}."
  stop:
    pick: c = contact if consent = opted_in
    say: ["{c.number} rang to say no more texts.", "Opt {c.number} out, they replied STOP to the wrong line."]
    do: OptOut(Number=c)
    reply: "{c.number} is now opted out of texts."
  direct:
    pick: c = contact if consent = opted_in; t = ['Driver is 20 minutes away', 'Please move your car from the drive']
    say: ['Text "{t}" to {c.number}. I have checked consent.', '{c.number} just asked us for an update by text. Send "{t}"']
    do: SendMessage(To=c, Body=t)
    reply: 'Your text "{t}" is queued for {c.number}.'
  by_name:
    pick: c = contact; t = ['Your wardrobe is ready', 'Your delivery is now Friday', 'Please call the depot']
    say: ['Text {c.name} "{t}".', 'Can you let {c.name} know by SMS: "{t}"']
    do: LookupContact(Name=c.name)
    cases:
      - {if: c.consent = opted_out, refuse: true,
         reply: "I didn't send the message, because {c.name} has opted out of texts."}
      - do: SendMessage(To=c, Body=t)
        reply: '{c.name} is opted in, so I queued the text "{t}" to them.'
  resend:
    pick: s = sms if status = undelivered
    say: ["Send {s.sid} again, same words, same number. Consent is fine.",
      "{s.sid} bounced. They're opted in, so resend it as is."]
    do: FetchMessage(Sid=s); SendMessage(To=s.to, Body=s.body)
    reply: 'I queued "{s.body}" to go to {s.to} again.'
  history:
    pick: s = sms
    say: ["How many texts have we sent {s.to.name}?", "{s.to.name} is asking about our texts. How many have gone out to them?"]
    do: LookupContact(Name=s.to.name); l = ListMessages(To=s.to)
    tell: l.count
    reply: "The number of texts we have sent to {s.to.name} is {l.count}."
    then: {say: "They want no more. Opt them out.", do: OptOut(Number=s.to), reply: "I've opted {s.to.name} out of texts."}
  round:
    pick: a = contact if consent = opted_in; b = contact if consent = opted_in and number != a;
      t = ['Running two hours late today', 'We will ring you to rebook']
    say: ['The van broke down. Text {a.name} and {b.name} "{t}".',
      'send "{t}" to both {a.name} and {b.name}']
    do: LookupContact(Name=a.name); LookupContact(Name=b.name); SendMessage(To=a, Body=t);
      SendMessage(To=b, Body=t)
    reply: '{a.name} and {b.name} are both opted in, and "{t}" is queued for each of them.'
  stop_two:
    pick: a = contact if consent = opted_in; b = contact if consent = opted_in and number != a
    say: ["{a.name} and {b.name} both emailed asking for no more texts. Opt them out.", "please opt out {a.name} and {b.name}"]
    do: LookupContact(Name=a.name); LookupContact(Name=b.name); OptOut(Number=a); OptOut(Number=b)
    reply: "Both {a.name} and {b.name} are now opted out of texts."
