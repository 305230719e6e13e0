builtin: true
about: Scheduled video meetings, their invitees and cloud recordings.
system: You look after the company's video conferencing account.
wrap: data
error: '{"code": 300, "message": "{message}"}'
records:
  meeting:
    meetingId: "8## #### ####"
    topic: [Board update, Design critique, Supplier review, Hiring sync, Security briefing, Pricing workshop, Partner kickoff,
      Budget check-in, Customer council, Launch rehearsal, Legal catch-up, Research readout]
    day: date 1..4
    durationMin: 30..90 by 15
    passcode: "@@####"
    _count: 8
  invitee: {inviteId: "inv_%%%%%%", meetingId: -> meeting, email: email, _count: 18}
  recording:
    recordingId: uuid
    title: [December all-hands, Sales training, Winter webinar, Product tour, Investor call, Safety induction, Year in review]
    recordedOn: date -35..-5
    sizeMb: 120..1900
    shareCode: "rec-%%%%%%"
tools:
  listMeetings: {list: meeting, by: topic?~, show: meetingId topic day, doc: List upcoming meetings.}
  getMeeting: {get: meeting, by: meetingId, doc: Get a meeting's settings and passcode.}
  getInvitation: {like: getMeeting, by: number=meetingId, results: text, doc: Get the joining details as text.}
  scheduleMeeting: {create: meeting, with: topic schedule.date=day schedule.minutes=durationMin, doc: Schedule a meeting.}
  updateMeeting: {update: meeting, by: meetingId, with: date?=day minutes?=durationMin, reply: Meeting updated., doc: Reschedule.}
  addInvitee: {create: invitee, with: meetingId email, show: inviteId, doc: Email someone an invitation.}
  listInvitees: {list: invitee, by: meetingId, doc: List who is invited.}
  listRecordings: {list: recording, by: title?~, doc: List cloud recordings.}
  deleteRecording: {delete: recording, by: recordingId, reply: Recording deleted., doc: Delete a cloud recording.}
  refreshAccessToken: {renew: true, doc: Get a new OAuth access token.}
tasks:
  passcode:
    pick: m = meeting
    say: ["Passcode for {m.meetingId}? A guest is asking.", "what's the passcode on meeting {m.meetingId}"]
    do: getMeeting(meetingId=m)
    tell: m.passcode
    reply: The passcode for meeting {m.meetingId} is {m.passcode}.
  share:
    pick: r = recording
    say: ['I missed "{r.title}". What is the share code of the recording?', 'share code for the "{r.title}" recording please']
    do: listRecordings(title=r.title)
    tell: r.shareCode
    reply: The share code for the "{r.title}" recording is {r.shareCode}.
  invite:
    pick: m = meeting; e = email
    say: ["Invite {e} to the {m.topic} call.", "We left {e} off the {m.topic} call. Could you add them?"]
    do: listMeetings(topic=m.topic); addInvitee(meetingId=m, email=e)
    reply: I invited {e} to the {m.topic} call.
  schedule:
    pick: n = new meeting
    say: ['Set up "{n.topic}" on {n.day}, {n.durationMin} minutes, and send me the meeting ID and passcode.',
      'new call: "{n.topic}", {n.day}, {n.durationMin} min. need id + passcode']
    do: m = scheduleMeeting(topic=n.topic, schedule.date=n.day, schedule.minutes=n.durationMin)
    tell: m.meetingId; m.passcode
    reply: '"{n.topic}" is set for {n.day}, for {n.durationMin} minutes. The meeting ID is {m.meetingId} and the passcode
      is {m.passcode}.'
  postpone:
    pick: m = meeting; d = date 7..11
    say: ["{m.topic} has to move to {d}.", "Half of us are away. Postpone {m.topic} to {d}."]
    do: listMeetings(topic=m.topic); updateMeeting(meetingId=m, date=d)
    reply: "{m.topic} is now on {d}."
    then: {say: "How many invitees does that affect?", do: "l = listInvitees(meetingId=m)", tell: l.count,
      reply: "The invitee count for {m.topic} is {l.count}."}
  space:
    pick: r = recording
    say: ['Storage is full. Delete the "{r.title}" recording and tell me how many MB that frees.',
      'drop the recording of "{r.title}" - how many MB was it?']
    do: listRecordings(title=r.title); deleteRecording(recordingId=r)
    tell: r.sizeMb
    reply: I deleted the "{r.title}" recording, which took up {r.sizeMb} MB.
  sequel:
    pick: m = meeting; is = all invitee where meetingId = m; d = date 14..18
    say: ['Schedule "Part two" on {d} for 45 minutes and invite everyone who is invited to {m.topic}.',
      'The {m.topic} call will need a follow-up. Call it "Part two", {d}, 45 minutes, same invitees.']
    do: listMeetings(topic=m.topic); listInvitees(meetingId=m);
      x = scheduleMeeting(topic='Part two', schedule.date=d, schedule.minutes=45);
      addInvitee(meetingId=x.meetingId, email=is.email)
    reply: '"Part two" is scheduled on {d} for 45 minutes, and I invited everyone from {m.topic}: {is.email}.'
  move_and_invite:
    pick: m = meeting; d = date 7..11; a = email; b = email
    say: ["Move the {m.topic} call to {d} so that {a} and {b} can join, and invite them both.",
      "{m.topic} is now on {d}. Please reschedule it and add {a} and {b}."]
    do: listMeetings(topic=m.topic); updateMeeting(meetingId=m, date=d); addInvitee(meetingId=m, email=a);
      addInvitee(meetingId=m, email=b)
    reply: I moved {m.topic} to {d} and invited {a} and {b}.
