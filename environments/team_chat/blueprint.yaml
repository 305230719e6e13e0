builtin: true
about: A workplace chat with channels, messages and direct messages.
system: You are the workspace's helper bot. Post people's words exactly as they give them.
error: '{"ok": false, "error": "{message}"}'
missing: "{record}_not_found: {value}"
records:
  user: {id: "U0@@##@#", name: person, desk_phone: phone, timezone: [Europe/Lisbon, Europe/Oslo, Asia/Seoul], _count: 12}
  channel: {id: "C0@#@@##", name: [general, ops, london-office, launch, support, managers], owner: -> user, topic: [No topic set]}
  message:
    id: "18939#####.00####"
    channel: -> channel
    author: -> user
    subject, text: [[parking, The parking garage is shut on Friday], [badges, New badges are at reception],
      [the roadmap, I have updated the roadmap], [the retro, The retro moves to Thursday], [printers, Both printers are fixed],
      [the offsite, Vote for the offsite venue today], [expenses, December expenses are due], [wifi, Guest wifi is down again],
      [the demo, The demo recording is up], [laptops, Loan laptops must come back], [lunch, Team lunch is at one]]
    pinned: bool
  dm: {id: "D%%%%%%%%", to: -> user, text: [Welcome aboard, Your account is ready], _count: 2}
tools:
  chat_list_channels: {list: channel, by: cursor?=@cursor, page_size: 4, doc: List public channels.}
  chat_history:
    {list: message, by: channel_id=channel, show: id author text pinned, doc: Read the messages of one channel.}
  chat_search:
    {list: message, by: query~text, show: id channel author text, lag: true,
     doc: "Search all channels by keyword. The index trails, so a new message may need a second search."}
  chat_post: {create: message, with: channel_id=channel text, set: pinned = false, show: id channel text, doc: Post to a channel.}
  chat_send_dm: {create: dm, with: user_id=to text, show: id, doc: Send a direct message. The bot cannot read these back.}
  chat_pin: {update: message, by: ts=id, set: pinned = true, show: id pinned, doc: Pin a message.}
  chat_unpin: {update: message, by: ts=id, set: pinned = false, show: id pinned, doc: Unpin a message.}
  chat_set_topic: {update: channel, by: channel_id=id, with: topic, doc: Set a channel's topic.}
  chat_find_user: {list: user, by: name~, doc: Find members by name.}
  chat_user_info: {get: user, by: user_id=id, doc: Get a member's profile.}
  chat_list_emoji: {reply: [shipit, partyparrot, thisisfine], doc: List custom emoji.}
  chat_rotate_token: {renew: true, doc: Exchange the refresh token for a new bot token.}
tasks:
  phone:
    pick: u = user
    say: ["what's {u.name}'s desk number?", "{u.name} isn't answering chat. Is there a phone number on the profile?"]
    do: chat_find_user(name=u.name)
    tell: u.desk_phone
    reply: "{u.name}'s desk number is {u.desk_phone}."
  unpin:
    pick: m = message if pinned = true
    say: ["Unpin message {m.id}, it's old news.", "take the pin off {m.id}"]
    do: chat_unpin(ts=m)
    reply: Message {m.id} is no longer pinned.
  announce:
    pick: c = channel; t = ['Fire drill at 11 tomorrow', 'Standup is cancelled today', 'Cake in the kitchen']
    say: ['Post "{t}" in #{c.name}.', 'can you drop "{t}" into #{c.name} for me']
    do: chat_list_channels(); p = chat_post(channel_id=c, text=t)
    reply: 'I posted "{t}" in #{c.name}.'
    then: {say: ["Pin it too.", "People will miss that. Pin it, please."], do: chat_pin(ts=p.id),
      reply: "It's now pinned in #{c.name}."}
  dm:
    pick: u = user; t = ['Your parcel is at reception', 'Call me when you land', 'Running ten minutes late']
    say: ['DM {u.name}: "{t}"', 'Please send {u.name} a private message saying "{t}".']
    do: chat_find_user(name=u.name); chat_send_dm(user_id=u, text=t)
    reply: Sent {u.name} a DM saying "{t}".
  who_said:
    pick: m = message
    say: ["Who posted about {m.subject} in #{m.channel.name}? Give me their name.",
      "I need the name of whoever mentioned {m.subject} in #{m.channel.name}."]
    do: chat_list_channels(); chat_history(channel_id=m.channel); chat_user_info(user_id=m.author)
    tell: m.author.name
    reply: "It was {m.author.name} who posted about {m.subject} in #{m.channel.name}."
  crosspost:
    pick: a = channel; b = channel if id != a; u = user; t = ['The office closes at 3 today', 'VPN maintenance starts at noon']
    say: ['Get "{t}" out to #{a.name} and #{b.name}, and by DM to {u.name}, who mutes both.',
      'Post "{t}" in #{a.name} and #{b.name}, and DM it to {u.name} as well.']
    do: chat_list_channels(); chat_post(channel_id=a, text=t); chat_post(channel_id=b, text=t); chat_find_user(name=u.name);
      chat_send_dm(user_id=u, text=t)
    reply: '"{t}" is posted in #{a.name} and #{b.name}, and I sent it to {u.name} by DM.'
  topic:
    pick: c = channel; t = ['Questions in threads please', 'Q1 planning until Friday']
    say: ['Set the topic of #{c.name} to "{t}" and DM its owner "Topic updated".',
      '#{c.name} needs the topic "{t}". Then message the channel owner privately: "Topic updated".']
    do: chat_list_channels(); chat_set_topic(channel_id=c, topic=t); chat_send_dm(user_id=c.owner, text='Topic updated')
    reply: 'The topic of #{c.name} is now "{t}", and I sent its owner a DM saying "Topic updated".'
