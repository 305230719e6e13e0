builtin: true
about: A woodworking creator's videos and their comments.
wrap: items
missing: "{record}NotFound: {value}"
records:
  video:
    videoId: "@%%@%%@%%"
    title: [Dovetails by Hand, Shop Tour, Flattening a Slab, Cheap Chisels Tested, A Shaker Stool, Oil or Wax, Sharpening Basics]
    privacy: public | public | unlisted
    views: 12000..48000
    watchHours: 900..2600
  comment:
    commentId: "Ug%%%%%%%%"
    video: -> video
    author: username
    text, flag: [[What glue is that?, none], [Win a free phone, spam], [Lovely work, none], [Cheap followers here, spam],
      [More like this please, none],
      [Subscribed!, none], [Visit my channel, spam], [How long did it take?, none]]
    likes: 0..240
    _count: 26
  reply: {replyId: "Rp%%%%%%", comment: -> comment, text: [Thanks for watching!, Glad you stopped by, Thanks for the comment],
    _count: 1}
tools:
  videosSearch: {list: video, by: q?~title, show: videoId title privacy views, doc: Your uploads.}
  videosAnalytics: {get: video, by: videoId, show: videoId watchHours, doc: Total watch time.}
  videosUpdate: {update: video, by: videoId, with: snippet.title?=title status.privacy?=privacy, show: videoId title privacy,
    doc: Edit a video.}
  commentsList: {list: comment, by: videoId=video flag? pageToken?=@cursor, page_size: 4,
    doc: Comments. The flag is spam or none.}
  commentsDelete: {delete: comment, by: commentId, show: commentId, doc: Remove a comment.}
  repliesInsert: {create: reply, with: parentId=comment text, doc: Reply as the channel.}
  repliesList: {list: reply, by: parentId=comment, doc: Replies under a comment.}
  oauthRefresh: {renew: true, doc: Renew authorisation.}
tasks:
  views:
    pick: v = video
    say: ['views on "{v.title}"?', 'How many views is "{v.title}" up to?']
    do: videosSearch(q=v.title)
    tell: v.views
    reply: '"{v.title}" is up to {v.views} views.'
    then: {say: "And watch hours?", do: videosAnalytics(videoId=v), tell: v.watchHours,
      reply: "It has {v.watchHours} watch hours in total."}
  unlist:
    pick: v = video if privacy = public
    say: ["Make {v.videoId} unlisted.", "unlist video {v.videoId}, I'm reshooting it"]
    do: videosUpdate(videoId=v, status.privacy=unlisted)
    reply: Video {v.videoId} is now unlisted.
  retitle:
    pick: v = video
    say: ['Rename "{v.title}" to "{v.title} (Updated)".', 'new title for "{v.title}": "{v.title} (Updated)"']
    do: "videosSearch(q=v.title); videosUpdate(videoId=v, snippet.title='{v.title} (Updated)')"
    reply: I renamed the video to "{v.title}".
  top:
    pick: v = video; c = comment where video = v highest likes if flag = none; n = new reply
    say: ['Reply "{n.text}" to the most liked comment on "{v.title}".',
      'On "{v.title}", answer the comment with most likes: "{n.text}"']
    do: videosSearch(q=v.title); commentsList(videoId=v); repliesInsert(parentId=c, text=n.text)
    reply: I replied "{n.text}" to the most liked comment on "{v.title}", the one by {c.author}.
  thanks:
    pick: v = video; cs = all comment where video = v and flag = none; n = new reply
    say: ['Answer every comment on "{v.title}" that is not flagged as spam with "{n.text}".',
      'reply "{n.text}" to all non-spam comments under "{v.title}"']
    do: videosSearch(q=v.title); commentsList(videoId=v); repliesInsert(parentId=cs, text=n.text)
    reply: Your reply "{n.text}" is now under every comment on "{v.title}" that is not flagged as spam.
  remove:
    pick: c = comment if flag = spam
    say: ['Delete the comment by {c.author} on "{c.video.title}".',
      '{c.author} is spamming "{c.video.title}". Remove their comment.']
    do: videosSearch(q=c.video.title); commentsList(videoId=c.video); commentsDelete(commentId=c)
    reply: The comment by {c.author} on "{c.video.title}" is deleted.
  reply:
    pick: c = comment if flag = none; n = new reply
    say: ['reply to {c.commentId}: "{n.text}"', 'Post "{n.text}" under comment {c.commentId}.']
    do: repliesInsert(parentId=c, text=n.text)
    reply: Your reply "{n.text}" is posted under comment {c.commentId}.
