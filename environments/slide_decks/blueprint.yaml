builtin: true
about: A presentation editor with decks, slides and exports.
results: text
error: "Could not complete the request: {message}"
records:
  deck:
    deck_id: "1%%%%%%%%%%%"
    name: [Investor update, Sales kickoff, Board review, Partner pitch, Annual strategy]
    theme: slate | paper | sunrise | forest
    owner: person
  slide:
    slide_id: "g%%%%%_#"
    deck_id: -> deck
    heading: [Agenda, Market size, Our team, Key risks, Timeline, Pricing, Customer story, Next steps, Competitors, Hiring plan,
      Revenue bridge, Lessons learned, Open questions, Product vision, Cash runway, Milestones, Appendix]
    layout: bullets | chart | two_column
    notes: [Keep this under a minute, Pause for questions, Hand over here, Skip if short of time]
    _count: 14
  export: {job: "exp-#####", deck_id: -> deck, format: pdf | png, _count: 1}
tools:
  list_presentations: {list: deck, by: name_contains?~name, doc: "Lists the presentations that you can edit, with each one's id."}
  get_outline:
    {list: slide, by: deck_id, show: slide_id heading,
      doc: "Returns the headings of a deck's slides. Layouts and notes are left out."}
  get_slide: {get: slide, by: slide_id, doc: "Returns one slide in full, including its layout and the speaker notes."}
  presenter_view: {like: get_slide, by: page_id=slide_id, doc: Shows a slide as the presenter would see it.}
  create_presentation: {create: deck, with: name theme, reply: "Created presentation {deck_id}.",
    doc: Creates a deck with no slides.}
  append_slide: {create: slide, with: deck_id heading layout, reply: "Added slide {slide_id}.",
    doc: Adds a slide at the end of a deck.}
  set_speaker_notes: {update: slide, by: slide_id, with: text=notes, reply: Notes saved., doc: Replaces a slide's speaker notes.}
  delete_slide: {delete: slide, by: slide_id, reply: Slide deleted., doc: Deletes a slide. This cannot be undone.}
  apply_theme: {update: deck, by: deck_id, with: theme, reply: "Theme is now {theme}.", doc: Restyles every slide of a deck.}
  start_export: {create: export, with: deck_id format, reply: "Export job {job} started.",
    doc: Renders a deck and emails you the file.}
tasks:
  owner:
    pick: d = deck
    say: ["Whose deck is {d.name}?", "I have a comment on the {d.name} slides. Who owns them?"]
    do: list_presentations(name_contains=d.name)
    tell: d.owner
    reply: "The {d.name} deck belongs to {d.owner}."
  notes_by_id:
    pick: s = slide; t = ['Mention the pilot', 'Ask for a show of hands']
    say: ['Replace the notes on slide {s.slide_id} with "{t}".', 'slide {s.slide_id}: speaker notes should just say "{t}"']
    do: set_speaker_notes(slide_id=s, text=t)
    reply: 'The speaker notes on slide {s.slide_id} now just say "{t}".'
  append:
    pick: d = deck; h = ['Growth by region', 'Churn by month', 'Costs over time']
    say: ['Add a chart slide "{h}" to {d.name}.', '{d.name} needs one more at the end: "{h}", chart layout.']
    do: list_presentations(name_contains=d.name); s = append_slide(deck_id=d, heading=h, layout=chart)
    reply: 'I added the chart slide "{h}" at the end of {d.name}.'
    then: {say: 'For its notes put "Figures are provisional".',
      do: "set_speaker_notes(slide_id=s.slide_id, text='Figures are provisional')",
      reply: 'Its speaker notes now read "Figures are provisional".'}
  cut:
    pick: s = slide
    say: ["We're over time. Cut the {s.heading} slide from {s.deck_id.name}.",
      "delete '{s.heading}' in the {s.deck_id.name} deck"]
    do: list_presentations(name_contains=s.deck_id.name); get_outline(deck_id=s.deck_id); delete_slide(slide_id=s)
    reply: 'I deleted the "{s.heading}" slide from {s.deck_id.name}.'
  handout:
    pick: d = deck if theme != paper
    say: ["Switch {d.name} to the paper theme, then export a PDF.",
      "I'm printing handouts of {d.name}. Put it in the paper theme and export it as a PDF."]
    do: list_presentations(name_contains=d.name); apply_theme(deck_id=d, theme=paper); start_export(deck_id=d, format=pdf)
    reply: "{d.name} is now in the paper theme, and the PDF export has started."
  skeleton:
    pick: n = ['Team day', 'Vendor briefing', 'Spring roadmap']; t = [slate, sunrise, forest]
    say: ['Start a deck "{n}" in the {t} theme with two bullet slides, "Goals" and "Decisions".',
      'new presentation "{n}", theme {t}. slides: "Goals", then "Decisions", both bullets']
    do: d = create_presentation(name=n, theme=t); append_slide(deck_id=d.deck_id, heading=Goals, layout=bullets);
      append_slide(deck_id=d.deck_id, heading=Decisions, layout=bullets)
    reply: 'Your new deck "{n}" is set up in the {t} theme with two bullet slides, "Goals" and "Decisions".'
  borrow:
    pick: s = slide; d = deck if deck_id != s.deck_id
    say: ["Recreate the {s.heading} slide of {s.deck_id.name} at the end of {d.name}, with its layout and notes.",
      "Copy '{s.heading}' from {s.deck_id.name} into {d.name}. Same heading, layout and speaker notes."]
    do: list_presentations(); get_outline(deck_id=s.deck_id); get_slide(slide_id=s);
      x = append_slide(deck_id=d, heading=s.heading, layout=s.layout); set_speaker_notes(slide_id=x.slide_id, text=s.notes)
    reply: 'I copied "{s.heading}" from {s.deck_id.name} to the end of {d.name}, with the same layout and speaker notes.'
  trim:
    pick: a = slide; b = slide if deck_id = a.deck_id and slide_id != a
    say: ['The {a.deck_id.name} deck is too long. Drop the "{a.heading}" and "{b.heading}" slides.',
      'delete "{a.heading}" and "{b.heading}" from {a.deck_id.name}']
    do: list_presentations(name_contains=a.deck_id.name); get_outline(deck_id=a.deck_id); delete_slide(slide_id=a);
      delete_slide(slide_id=b)
    reply: 'Both "{a.heading}" and "{b.heading}" are deleted from the {a.deck_id.name} deck.'
