builtin: true
about: A scheduler that publishes a bakery's posts to its social profiles.
system: Hi! You help run the social accounts of a neighbourhood bakery. Captions go out word for word, with no extra hashtags.
wrap: data
error: '{"errors": [{"detail": "{message}"}]}'
records:
  profile: {handle: [crumb_daily, crumb_cakes, crumb_school, crumb_market], followers: 800..24000, _count: 4}
  post:
    id: "17############"
    handle: -> profile
    caption: [Rye is back, Meet our new oven, Cardamom buns all week, Behind the scenes at 4am, Our starter turns ten,
      Lemon tart season, Thank you for a great year, Pretzel masterclass, Fresh focaccia at noon, Stollen is sold out]
    likes: 20..950
    reposts: 2..19
  queued: {id: "q_%%%%%%", handle: -> profile,
    caption: [Sourdough day, Doughnut Friday, Apple pie returns, Baguette tips, Scone sale,
      Brioche news], publish_on: date 1..9}
  comment:
    id: "cm#######"
    post: -> post
    author: username
    text: [When do you open?, Do you deliver?, Can I visit?, Where can I park?]
    _count: 8
  answer: {id: "re#######", comment: -> comment, text: [Thanks for asking], _count: 1}
tools:
  profiles: {list: profile, doc: Connected profiles and their follower counts.}
  timeline: {list: post, by: handle? contains?~caption next_token?=@cursor, page_size: 6,
    doc: Published posts with their engagement.}
  publish_now:
    {create: post, with: handle caption dedupe_id?=@key, set: likes = 0; reposts = 0, show: id handle, doc: Publish at once.}
  queue_add: {create: queued, with: handle caption date=publish_on, doc: Schedule a post for a morning to come.}
  queue_view: {list: queued, by: handle?, doc: Posts that have not gone out yet.}
  queue_drop: {delete: queued, by: id, doc: Remove a scheduled post.}
  comments_on: {list: comment, by: post_id=post, doc: Comments under a post.}
  comment_reply: {create: answer, with: comment_id=comment text, show: id, doc: Reply in public to a comment.}
  reconnect: {renew: true, doc: Reconnect profiles whose token has lapsed.}
tasks:
  likes:
    pick: p = post
    say: ['How many likes and reposts did "{p.caption}" get?', 'likes + reposts on our "{p.caption}" post?']
    do: timeline(contains=p.caption)
    tell: p.likes; p.reposts
    reply: '"{p.caption}" got {p.likes} likes and {p.reposts} reposts.'
  now:
    pick: h = profile; t = ['Last six loaves on the shelf', 'Closed early for snow', 'Warm croissants right now']
    say: ['Post "{t}" on {h.handle} right away.', 'quick, "{t}" on {h.handle}, now']
    do: publish_now(handle=h, caption=t)
    reply: '"{t}" is now live on {h.handle}.'
  schedule:
    pick: h = profile; d = date 2..20; t = ['Marmalade week begins', 'New class dates are up']
    say: ['Line up "{t}" for {d} on {h.handle}.', 'Could {h.handle} put out "{t}" on {d}?']
    do: queue_add(handle=h, caption=t, date=d)
    reply: 'I''ve scheduled "{t}" on {h.handle} for {d}.'
  pull:
    pick: q = queued
    say: ['Pull the scheduled "{q.caption}" post. What date was it set for?',
      'cancel the upcoming "{q.caption}" post. which day does that leave empty?']
    do: queue_view(); queue_drop(id=q)
    tell: q.publish_on
    reply: 'I pulled "{q.caption}" from the queue. It was set for {q.publish_on}.'
  reply:
    pick: c = comment; t = ['It is all on our website', 'Give the shop a ring and we will help']
    say: ['{c.author} commented on "{c.post.caption}". Reply "{t}".',
      'answer {c.author} under the "{c.post.caption}" post with "{t}"']
    do: timeline(contains=c.post.caption); comments_on(post_id=c.post); comment_reply(comment_id=c, text=t)
    reply: 'I replied to {c.author} under "{c.post.caption}" with "{t}".'
  rerun:
    pick: p = post highest likes; d = date 10..28
    say: ["Schedule our most-liked post again for {d}, same profile and caption.",
      "rerun the post with the most likes on {d}, as is"]
    do: timeline(); queue_add(handle=p.handle, caption=p.caption, date=d)
    reply: 'Our most-liked post is "{p.caption}", with {p.likes} likes. It''s scheduled to go out again on {p.handle} on
      {d}.'
    then: {say: "How many followers does that profile have?", do: profiles(), tell: p.handle.followers,
      reply: "{p.handle} has {p.handle.followers} followers."}
  everywhere:
    pick: hs = all profile; t = ['We are closed for deep cleaning', 'Gift cards are here']; d = date 2..12
    say: ['Schedule "{t}" for {d} on every profile we have.', '"{t}" should go out on all our profiles on {d}.']
    do: profiles(); queue_add(handle=hs, caption=t, date=d)
    reply: '"{t}" is lined up for {d} on all our profiles: {hs.handle}.'
