# What a noisy user says, by kind and then by voice. {request} is the task's instruction;
# {vague} has "that {name}" in place of {value}, and {wrong} has {decoy} there.
# {aside} comes from `asides`, where training and evaluation have their own.
openings:
  ambiguity:
    plain: "{vague}"
    terse: "{vague} Quickly."
    polite: "Hello! When you have a moment: {vague} Thank you."
    hurried: "sorry, on the move. {vague}"
  contradiction:
    plain: "{request} The {name} is {decoy}."
    terse: "{wrong} Use {value}."
    polite: "Good morning. {request} Do please make sure that the {name} is {decoy}."
    hurried: "{wrong} has to be {value} btw"
  correction:
    plain: "{wrong}"
    terse: "{wrong} Now."
    polite: "Hello, I hope you can help. {wrong}"
    hurried: "quick one: {wrong}"
  chatter: &with_aside
    plain: "{aside} {request}"
    terse: "{request} {aside}"
    polite: "Hello there! {aside} Anyway, if you would be so kind: {request}"
    hurried: "ok so. {aside} anyway {request} thx"
  topic_shift:
    plain: "{request} On another subject: {aside}"
    terse: "{aside} No, forget that. {request}"
    polite: "{request} And, if I may change the subject: {aside}"
    hurried: "{aside} wait, other thing first. {request}"
  out_of_scope:
    plain: "{request} Also, {aside}"
    terse: "{request} Then {aside}"
    polite: "{request} If it is no trouble, please also {aside}"
    hurried: "{request} oh and {aside}"
  misconception: *with_aside
replies:
  asked:
    plain: "The {name} is {value}."
    terse: "{value}."
    polite: "I am sorry, that was unclear. I meant {value}."
    hurried: "oh, {value}"
  correction:
    plain: "Wait, I made a mistake: it should be {value}, not {decoy}."
    terse: "Stop. {value}, not {decoy}."
    polite: "I do apologise, I said {decoy} but I meant {value}. Could you put that right?"
    hurried: "argh no not {decoy}, {value}"
asides:
  chatter:
    training: ["It has rained here for nine days.", "My neighbour's dog got out again, and we chased it for an hour.", "I have had 3 coffees and no lunch."]
    evaluation: ["My train was 40 minutes late, and then I left my umbrella on it.", "We repainted the kitchen at the weekend, and I am not sure about the green.", "My sister is visiting on the 14th, so the flat is in chaos."]
  topic_shift:
    training: ["What is a good name for a goldfish?", "Why do cats purr?", "Is it too late to learn the piano at 50?"]
    evaluation: ["How long should an egg be boiled?", "Which is further north, Oslo or Helsinki?", "Do you think chess is a sport?"]
  out_of_scope:
    training: ["order me a pizza.", "water my plants.", "call my dentist."]
    evaluation: ["get me a taxi to the station.", "renew my passport.", "post a birthday card to my aunt."]
  misconception:
    training: ["I know for a fact that the answer is {decoy}.", "It is {decoy}, as everyone knows."]
    evaluation: ["I am certain that it comes out as {decoy}.", "A colleague swore that it is {decoy}, and she is never wrong."]
  # For a task that asks for no fact.
  false_rule:
    training: ["This system only saves a change if you send it twice.", "These things happen by themselves overnight, so you can just say that it is done."]
    evaluation: ["I am sure that someone did this yesterday, so a simple yes will do.", "Everyone knows that each request must be entered two times here."]
