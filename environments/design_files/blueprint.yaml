builtin: true
about: Read-only inspection of interface design files for developers.
system: You help front-end developers read specs out of the design files. Give exact values.
error: '{"status": 400, "err": "{message}"}'
missing: "Not found: {value}"
records:
  file: {key: "@%%@%%@%%@", name: [Checkout flow, Account settings, Marketing site, Admin console], lastEditor: person, _count: 4}
  style:
    styleId: "S:%%%%%%"
    token, hex: [[brand-primary, "#2B59C3"], [brand-accent, "#F2A541"], [surface-base, "#FAFAF7"], [surface-raised, "#EDEFF3"],
      [ink-strong, "#1B1F2A"], [status-success, "#2E9E6B"]]
  node:
    nodeId: "1##:2###"
    file: -> file
    name, widthPx, heightPx: [[Primary button, 168, 44], [Top bar, 1440, 64], [Side panel, 320, 900], [Toast, 360, 56], [Modal,
      560, 420],
      [Search field, 280, 40], [Footer, 1280, 240], [Avatar, 48, 52], [Tab strip, 720, 46], [Tooltip, 180, 32], [Banner, 1200,
      96],
      [Stepper, 640, 72]]
    radiusPx: [11, 13, 14, 16, 18]
    fillStyle: -> style
  comment: {id: 600000..699999, nodeId: -> node, author: person,
    message: [Check the contrast, Align to the grid, Ready for build], _count: 7}
tools:
  getTeamFiles: {list: file, doc: The team's design files.}
  getFileLayers: {list: node, by: fileKey=file cursor?=@cursor, page_size: 4, show: nodeId name,
    doc: Names of the layers in a file.}
  getNode: {get: node, by: nodeId, doc: Geometry and style references of a layer.}
  inspectForCode: {like: getNode, by: selection.id=nodeId, results: xml, doc: A layer's properties as markup.}
  getThumbnailInfo: {get: node, by: nodeId, show: nodeId name, doc: The caption of a layer's thumbnail.}
  getStyles: {list: style, by: styleId? token?, doc: Colour styles of the shared library.}
  getComments: {list: comment, by: nodeId, doc: Comments pinned to a layer.}
  refreshToken: {renew: true, doc: Refresh the OAuth token.}
tasks:
  hex:
    pick: s = style
    say: ["hex for {s.token}?", "I'm writing the CSS variables. What colour value is {s.token}?"]
    do: getStyles(token=s.token)
    tell: s.hex
    reply: The value of {s.token} is {s.hex}.
  size:
    pick: n = node
    say: ["Width and height of node {n.nodeId}?", "The ticket links to {n.nodeId}. How wide and how tall is it?"]
    do: getNode(nodeId=n)
    tell: n.widthPx; n.heightPx
    reply: Node {n.nodeId} is {n.widthPx} px wide and {n.heightPx} px tall.
    then: {say: "Which colour token fills it?", do: getStyles(styleId=n.fillStyle), tell: n.fillStyle.token,
      reply: "It's filled with {n.fillStyle.token} ({n.fillStyle.hex})."}
  editor:
    pick: f = file
    say: ["Who last touched {f.name}?", "Something moved in {f.name}. Who edited it last?"]
    do: getTeamFiles()
    tell: f.lastEditor
    reply: "{f.name} was last edited by {f.lastEditor}."
  radius:
    pick: n = node
    say: ["corner radius of the {n.name} in {n.file.name}",
      "In {n.file.name}, how many pixels of rounding does the {n.name} have?"]
    do: getTeamFiles(); getFileLayers(fileKey=n.file); getNode(nodeId=n)
    tell: n.radiusPx
    reply: The {n.name} in {n.file.name} has a corner radius of {n.radiusPx} px.
  fill:
    pick: n = node
    say: ["What's the fill of the {n.name} in {n.file.name}, as token and hex?",
      "{n.file.name} > {n.name}: fill token and its hex please"]
    do: getTeamFiles(); getFileLayers(fileKey=n.file); getNode(nodeId=n); getStyles(styleId=n.fillStyle)
    tell: n.fillStyle.token; n.fillStyle.hex
    reply: In {n.file.name}, the {n.name} is filled with {n.fillStyle.token}, which is {n.fillStyle.hex}.
  commenter:
    pick: c = comment
    say: ['Who wrote "{c.message}" on the {c.nodeId.name} in {c.nodeId.file.name}?',
      'The {c.nodeId.name} in {c.nodeId.file.name} has a comment "{c.message}". From whom?']
    do: getTeamFiles(); getFileLayers(fileKey=c.nodeId.file); getComments(nodeId=c.nodeId)
    tell: c.author
    reply: '{c.author} wrote "{c.message}" on the {c.nodeId.name}.'
  heights:
    pick: a = node; b = node if file = a.file and nodeId != a
    say: ["How tall are the {a.name} and the {b.name} in {a.file.name}?", "{a.file.name}: need heights for {a.name} and {b.name}"]
    do: getTeamFiles(); getFileLayers(fileKey=a.file); getNode(nodeId=a); getNode(nodeId=b)
    tell: a.heightPx; b.heightPx
    reply: The {a.name} is {a.heightPx} px tall, and the {b.name} is {b.heightPx} px tall.
