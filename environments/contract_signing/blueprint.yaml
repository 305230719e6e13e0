builtin: true
about: Electronic signature envelopes made from templates.
system: |
  You support Legal Operations.
  A signer gets three reminders at most. If three have gone already, send no more.
results: xml
error: "<errorDetails><message>{message}</message></errorDetails>"
records:
  template: {templateId: "TPL-@@##", name: [Mutual NDA, Consulting agreement, Data processing terms, Reseller agreement,
    Licence renewal]}
  envelope:
    envelopeId: uuid
    templateId: -> template
    signer: person
    signerEmail: email
    status: sent | sent | sent | sent | completed | voided
    reminders: [3, 0, 1]
    expires: date 3..28
    voidReason: [null]
    _count: 24
  copy: {copyId: "cc-####", envelopeId: -> envelope, email: email, _count: 3}
tools:
  Templates_List: {list: template, doc: List document templates.}
  Envelopes_Search: {list: envelope, by: signerName~signer, doc: Find envelopes by their signer.}
  Envelopes_Get: {get: envelope, by: envelopeId, doc: Read one envelope.}
  Envelopes_Send:
    {create: envelope, with: templateId signer.name=signer signer.email=signerEmail transactionId?=@key,
     set: status = sent; reminders = 0; expires = today + 30, show: envelopeId status expires,
     doc: Send a template out for signature.}
  Envelopes_Remind:
    {update: envelope, by: envelopeId, set: reminders = reminders + 1, reply: Reminder emailed., doc: Nudge the signer.,
     refuse: {status != sent: ENVELOPE_NOT_IN_PROGRESS}}
  Envelopes_Void:
    {update: envelope, by: envelopeId, with: reason=voidReason, set: status = voided, show: envelopeId status,
     refuse: {status != sent: ENVELOPE_CANNOT_BE_VOIDED}, doc: Withdraw an unsigned envelope.}
  Envelopes_Extend: {update: envelope, by: envelopeId, with: expires, show: envelopeId expires, doc: Set a new expiry date.}
  Recipients_AddCopy: {create: copy, with: envelopeId email, show: copyId, doc: Add someone who receives the signed copy.}
  Recipients_ListCopies: {list: copy, by: envelopeId, doc: Who is copied on an envelope.}
  Account_Get: {reply: {plan: Business, envelopesLeft: 340}, doc: Plan and allowance.}
  Auth_Refresh: {renew: true, doc: Request a new user token.}
tasks:
  expiry:
    pick: e = envelope if status = sent
    say: ["When does {e.signer}'s envelope expire?", "By what date does {e.signer} have to sign?"]
    do: Envelopes_Search(signerName=e.signer)
    tell: e.expires
    reply: "{e.signer}'s envelope expires on {e.expires}."
    then: {say: "Give them until 28 February.", do: "Envelopes_Extend(envelopeId=e, expires='2030-02-28')",
      reply: "I extended the envelope, so {e.signer} now has until 28 February to sign."}
  address:
    pick: e = envelope
    say: ["Which email address did envelope {e.envelopeId} go to?", "signer email on {e.envelopeId}?"]
    do: Envelopes_Get(envelopeId=e)
    tell: e.signerEmail
    reply: That envelope went to {e.signerEmail}.
  void:
    pick: e = envelope if status = sent; r = ['Terms changed', 'Sent in error', 'Deal called off']
    say: ['Void {e.envelopeId} with the reason "{r}".', 'withdraw envelope {e.envelopeId}, reason: "{r}"']
    do: Envelopes_Void(envelopeId=e, reason=r)
    reply: Envelope {e.envelopeId} is voided, with the reason "{r}".
  send:
    pick: t = template; n = new envelope
    say: ["Send the {t.name} to {n.signer}, {n.signerEmail}.",
      "{n.signer} ({n.signerEmail}) is ready to sign our {t.name}. Get it out."]
    do: Templates_List(); x = Envelopes_Send(templateId=t, signer.name=n.signer, signer.email=n.signerEmail)
    reply: I sent the {t.name} to {n.signer} at {n.signerEmail} for signature.
  remind:
    pick: e = envelope if status = sent
    say: ["{e.signer} still hasn't signed. Send a reminder.", "nudge {e.signer} about their envelope"]
    do: Envelopes_Search(signerName=e.signer)
    cases:
      - {if: e.reminders >= 3, refuse: true,
         reply: "I didn't send another reminder. {e.signer} has already had {e.reminders}, which is the most a signer
           gets."}
      - do: Envelopes_Remind(envelopeId=e)
        reply: A reminder has been emailed to {e.signer}.
  cc:
    pick: e = envelope if status = sent; c = email
    say: ["Copy {c} on the envelope that's with {e.signer}.", "{c} should get the signed copy of {e.signer}'s contract."]
    do: Envelopes_Search(signerName=e.signer); Recipients_AddCopy(envelopeId=e, email=c)
    reply: I added {c} to {e.signer}'s envelope to receive the signed copy.
  replace:
    pick: e = envelope if status = sent; t = template if templateId != e.templateId
    say: ['{e.signer} got the wrong document. Void it with reason "Wrong document" and send them the {t.name}.',
      'Replace the envelope out to {e.signer} with the {t.name}. The void reason is "Wrong document".']
    do: Envelopes_Search(signerName=e.signer); Templates_List(); Envelopes_Void(envelopeId=e, reason='Wrong document');
      Envelopes_Send(templateId=t, signer.name=e.signer, signer.email=e.signerEmail)
    reply: I voided {e.signer}'s envelope with the reason "Wrong document" and sent them the {t.name} at {e.signerEmail}.
  nudge_two:
    pick: a = envelope if status = sent and reminders < 3; b = envelope if status = sent and reminders < 3 and envelopeId != a
    say: ["We're still waiting on {a.signer} and {b.signer}. Remind them both.",
      "send signing reminders to {a.signer} and {b.signer}"]
    do: Envelopes_Search(signerName=a.signer); Envelopes_Search(signerName=b.signer); Envelopes_Remind(envelopeId=a);
      Envelopes_Remind(envelopeId=b)
    reply: Reminders have gone to both {a.signer} and {b.signer}.
