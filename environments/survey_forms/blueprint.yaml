builtin: true
about: Online surveys, their questions and responses.
system: Don't add questions to a survey that has 100 or more responses,
  since it would spoil the results.
records:
  form:
    form_id: "@%@%@%"
    title: [Canteen feedback, Commute habits, Exit interview, Training needs, Event rating, Product naming, Remote work,
      Website usability]
    responses: [14, 212, 37, 148, 61, 305, 88, 126]
    completion_pct: 41..97
    state: open | open | closed
  question:
    question_id: "q_####"
    form_id: -> form
    prompt: [How satisfied are you overall?, Would you recommend us?, How clear was this form?, How likely are you to return?]
    type: rating | short_text | yes_no
    _if: type = rating
    _count: 9
  invitation: {id: "iv-%%%%%", form_id: -> form, email: email, _count: 5}
tools:
  find_forms: {list: form, by: title?~, show: form_id title state responses, doc: Find surveys by title.}
  form_insights: {get: form, by: form_id, show: title responses completion_pct, doc: Response statistics for a survey.}
  export_summary: {like: form_insights, by: id=form_id, results: csv, doc: The summary statistics as CSV.}
  create_form: {create: form, with: title, set: state = open; responses = 0; completion_pct = 0, doc: Start an empty survey.}
  set_form_state: {update: form, by: form_id, with: state, show: form_id state, doc: Open or close a survey to responses.}
  list_questions: {list: question, by: form_id, doc: A survey's questions.}
  add_question: {create: question, with: form_id field.label=prompt field.type=type, doc: Append a question.}
  send_invitation: {create: invitation, with: form_id email, reply: "Invitation {id} is on its way.", doc: Email the survey link.}
  list_invitations:
    {list: invitation, by: form_id, lag: true,
      doc: "Invitations sent. The mailer reports late, so ask again if a new one is missing."}
tasks:
  responses:
    pick: f = form
    say: ["How many people answered the {f.title} survey?", "response count on the {f.title} survey?"]
    do: find_forms(title=f.title)
    tell: f.responses
    reply: "The {f.title} survey has {f.responses} responses."
  completion:
    pick: f = form
    say: ["What percentage of people finish the {f.title} survey?",
      "I worry the {f.title} survey is too long. What's its completion rate?"]
    do: find_forms(title=f.title); form_insights(form_id=f)
    tell: f.completion_pct
    reply: "The completion rate for the {f.title} survey is {f.completion_pct}%."
  close:
    pick: f = form if state = open
    say: ["Stop taking responses on form {f.form_id}.", "close {f.form_id}, we have enough"]
    do: set_form_state(form_id=f, state=closed)
    reply: "Form {f.form_id} is now closed to responses."
  question:
    pick: f = form; p = ['Any other comments?', 'Which team are you in?']
    say: ['Add a short text question to {f.title}: "{p}"', 'The {f.title} survey should also ask "{p}", as short text.']
    do: find_forms(title=f.title)
    cases:
      - {if: f.responses >= 100, refuse: true,
         reply: "I didn't add the question, because {f.title} already has {f.responses} responses. Adding one at 100 or
           more would spoil the results."}
      - do: add_question(form_id=f, field.label=p, field.type=short_text)
        reply: 'I added "{p}" to the {f.title} survey as a short text question.'
  invite:
    pick: f = form if state = open; e = email
    say: ["Send the {f.title} survey to {e}.", "{e} never got the {f.title} survey. Invite them, please."]
    do: find_forms(title=f.title); send_invitation(form_id=f, email=e)
    reply: "An invitation to the {f.title} survey is on its way to {e}."
  reopen:
    pick: f = form if state = closed; a = email; b = email
    say: ["Reopen the {f.title} survey for two latecomers and invite them: {a} and {b}.",
      "open the {f.title} form again, invite {a} and {b}"]
    do: find_forms(title=f.title); set_form_state(form_id=f, state=open); send_invitation(form_id=f, email=a);
      send_invitation(form_id=f, email=b)
    reply: "The {f.title} survey is open again, and invitations are on their way to {a} and {b}."
  build:
    pick: t = ['Town hall', 'Summer party', 'Workshop day']; e = email
    say: ['Create a survey "{t}" with a rating question "How was it?" and a yes/no question "Would you come again?"',
      'New form called "{t}". First "How was it?" (rating), then "Would you come again?" (yes/no).']
    do: f = create_form(title=t); add_question(form_id=f.form_id, field.label='How was it?', field.type=rating);
      add_question(form_id=f.form_id, field.label='Would you come again?', field.type=yes_no)
    reply: 'I created the survey "{t}" with the rating question "How was it?" and the yes/no question "Would you come
      again?"'
    then: {say: "Send it to {e} to try.", do: "send_invitation(form_id=f.form_id, email=e)",
      reply: 'An invitation to "{t}" is on its way to {e}.'}
