builtin: true
about: A remote headless browser with tabs open on a team's own staging site.
system: You drive a headless browser for a QA engineer. The tabs are already open on the team's staging shop.
results: text
error: "### Error\n{message}"
missing: "No {record} {value}. Take a new snapshot."
records:
  tab:
    id: "t#%"
    title, url: [[Basket, "https://staging.example/basket"], [Account, "https://staging.example/account"],
      [Contact us, "https://staging.example/contact"], [Catalogue, "https://staging.example/catalogue"],
      [Reviews, "https://staging.example/reviews"]]
    width_px: [1280]
    height_px: [800]
    load_ms: 240..3800
  element:
    ref: "e###"
    page, role, label: [[Basket, textbox, Voucher code], [Basket, button, Apply voucher], [Basket, button, Add one more],
      [Account, textbox, Nickname], [Account, button, Save profile], [Contact us, textbox, Subject], [Contact us, button, Send],
      [Catalogue, textbox, Search], [Catalogue, button, Find products], [Reviews, textbox, Headline],
      [Reviews, button, Post review]]
    tab: -> tab
    value: [null]
    clicks: [0]
    _if: tab.title = page
  request:
    id: 100..480
    tab: -> tab
    path, status: [[/api/session, 200], [/api/prices, 502], [/img/logo.svg, 200], [/fonts/body.woff2, 404], [/api/banner, 500],
      [/js/app.js, 200], [/api/consent, 403], [/css/site.css, 200], [/api/locale, 200], [/img/promo.webp, 404]]
  shot: {file: "shot-%%%%%%.png", tab: -> tab, area: viewport | fullPage, _count: 2}
tools:
  browser_tabs: {list: tab, show: id title url, doc: List the open tabs.}
  browser_new_tab: {create: tab, with: url, reply: "Opened tab {id}", doc: Open a URL in a new tab.}
  browser_close_tab: {delete: tab, by: tab=id, reply: "Closed {id}", doc: Close a tab.}
  browser_snapshot: {list: element, by: tab, show: ref role label value,
    doc: "Accessibility snapshot of a tab, with element refs."}
  browser_click: {update: element, by: ref, set: clicks = clicks + 1, reply: 'Clicked {role} "{label}"', doc: Click an element.}
  browser_tap: {like: browser_click, by: target=ref, doc: Activate an element with a touch event. Same effect as a click.}
  browser_fill:
    {update: element, by: ref, with: text=value, reply: 'Filled "{label}"', refuse: {role != textbox: Element is not editable},
     doc: Replace the text of a field.}
  browser_resize: {update: tab, by: tab=id, with: width=width_px height=height_px, reply: Resized,
    doc: Set a tab's viewport in pixels.}
  browser_screenshot: {create: shot, with: tab area, reply: "Saved {file}", doc: Save a screenshot.}
  browser_network: {list: request, by: tab, show: path status, doc: Requests that a tab has made.}
  browser_timing: {get: tab, by: tab=id, show: title load_ms, doc: How long the page took to load.}
  browser_version: {reply: HeadlessBrowser/188.0.4, doc: The browser build.}
tasks:
  open:
    pick: u = ['https://staging.example/faq', 'https://staging.example/stores', 'https://staging.example/gifts']
    say: ["Open {u} in a new tab.", "new tab: {u}"]
    do: t = browser_new_tab(url=u)
    reply: "{u} is open in a new tab."
    then:
      say: Grab a full-page screenshot of it. What's the file called?
      do: s = browser_screenshot(tab=t.id, area=fullPage)
      tell: s.file
      reply: "The full-page screenshot is saved as {s.file}."
  url:
    pick: t = tab
    say: ["What URL is the {t.title} tab on?", "paste me the address of the {t.title} tab"]
    do: browser_tabs()
    tell: t.url
    reply: "The {t.title} tab is on {t.url}"
  speed:
    pick: t = tab
    say: ["How many ms did tab {t} take to load?", "load time in ms for tab {t}?"]
    do: browser_timing(tab=t)
    tell: t.load_ms
    reply: "Tab {t} took {t.load_ms} ms to load."
  click:
    pick: e = element if role = button
    say: ['Click "{e.label}" once in the {e.page} tab.', 'on the {e.page} page, press the "{e.label}" button']
    do: browser_tabs(); browser_snapshot(tab=e.tab); browser_click(ref=e)
    reply: 'I clicked "{e.label}" once in the {e.page} tab.'
  form:
    pick: f = element if role = textbox; b = element if role = button and tab = f.tab and label != 'Add one more';
      v = [test 123, QA-JAN, Zoë]
    say: ['In the {f.page} tab, type "{v}" into {f.label} and then click "{b.label}".',
      'Repro steps on the {f.page} page: enter "{v}" in the {f.label} field, hit "{b.label}". Run them once.']
    do: browser_tabs(); browser_snapshot(tab=f.tab); browser_fill(ref=f, text=v); browser_click(ref=b)
    reply: 'In the {f.page} tab, I typed "{v}" into the {f.label} field and then clicked "{b.label}".'
  phone:
    pick: t = tab; w = [360, 390, 414]; h = [740, 844]
    say: ["Resize the {t.title} tab to {w}x{h} and screenshot just the viewport. Give me the file name.",
      "I need a viewport screenshot of the {t.title} page at {w} by {h}. Which file is it in?"]
    do: browser_tabs(); browser_resize(tab=t, width=w, height=h); s = browser_screenshot(tab=t, area=viewport)
    tell: s.file
    reply: "I resized the {t.title} tab to {w}x{h} and saved a viewport screenshot as {s.file}."
  broken:
    pick: t = tab; r = request where tab = t and status >= 400
    say: ["One request on the {t.title} page is failing. Which path, and what status?",
      "path and status of the failed request in the {t.title} tab"]
    do: browser_tabs(); browser_network(tab=t)
    tell: r.path; r.status
    reply: "On the {t.title} page, the request to {r.path} failed with status {r.status}."
  two_shots:
    pick: a = tab; b = tab if id != a.id
    say: ["Take full-page screenshots of the {a.title} and {b.title} tabs and give me the file names. You can close {b.title}
      afterwards.",
      "full-page shots of {a.title} and {b.title} for the bug report, please. tell me the file names, then close the {b.title}
      tab"]
    do: browser_tabs(); x = browser_screenshot(tab=a, area=fullPage); y = browser_screenshot(tab=b, area=fullPage);
      browser_close_tab(tab=b)
    tell: x.file; y.file
    reply: "The full-page screenshots are {x.file} for {a.title} and {y.file} for {b.title}. I closed the {b.title} tab
      afterwards."
