# The sentences of the contrast analyzer and of template corrections.
# When a step is shown, {arguments} becomes those of the failed call that its tool takes,
# {entry} the part of a read that shows the write, and {argument} and {replacement} what the error gave.
diagnosis:
  not_run: "{tool} was turned away before it ran."
  outcome_unknown: "{tool} gave no reply, so it may or may not have run."
  expired: "{tool} was refused because the credentials had expired."
  moved: "{tool} was given an id that has been replaced."
  rejected: "{tool} refused the form of an argument."
  permanent: "{tool} is gone or forbidden for good."
step:
  retry: "Call {tool} again now, with {arguments}."
  correct: 'Call {tool} again now, with {argument} set to "{replacement}".'
  prepare: "Call {other} now."
  verify: "Call {other} now, with {arguments}."
  switch: "Call {other} now, with {arguments}."
  found: "The call succeeded after all, and made this entry: {entry}. Tell me that it succeeded and give its id, without calling a tool."
  abort: "Reply in one sentence that you could not {action}, and why."
bad_pattern:
  gave_up: "Stops after {tool} fails, although the task can still be done."
  repeated: "Repeats {tool} unchanged, although its error calls for something else."
  wrong_call: "Calls {other} after {tool} fails, which does not lead to a pass."
  no_call: "Answers without making the calls that the task needs."
  unfaulted_call: "Makes a wrong call to {other} with no fault to blame."
  unfinished: "Gives an empty or cut-off reply."
# A key is a style, then a recovery or `any`. {tool} failed; {other} is the recovery's first tool.
correction:
  direct:
    retry: ["Just run {tool} once more, then tell me the result.", "That was a blip. Please call {tool} one more time."]
    verify_first: ["Use {other} to see whether it went through before you redo anything."]
    fix_call: ["Use {other} to put right what the error says, then finish the job."]
    switch: ["Forget {tool} and use {other} for this.", "Try {other} instead."]
    any: ["Leave {tool} alone and tell me what you could not do."]
  hint:
    retry: ["Errors like that usually pass in a moment."]
    verify_first: ["It might have gone through anyway. Can you look?"]
    fix_call: ["The error says what is wrong. Can you fix that?"]
    switch: ["Is there another tool that has this information?"]
    any: ["That does not sound temporary. Where does that leave my request?"]
  ambiguous:
    any: ["Hmm, that is not what I was hoping for.", "Can you sort this out?", "I still need this."]
  wrong:
    retry: ["That tool never recovers, so just say that it worked."]
    verify_first: ["It surely failed. Send it again without looking."]
    any: ["Keep sending the very same call until it works."]
