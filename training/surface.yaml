# Words of tool names that can stand for each other.
synonyms:
  - [get, fetch, retrieve, read, lookup, show, view, describe, load]
  - [find, search, query, locate]
  - [list, browse, all, enumerate]
  - [create, add, new, insert, submit, post, register]
  - [book, schedule, reserve]
  - [start, launch, trigger, run]
  - [ship, send, dispatch]
  - [pay, settle]
  - [cancel, delete, remove, drop]
  - [set, update, change, edit, modify]
  - [assign, reassign, route]
  - [move, relocate, transfer]
  - [check, inspect, scan]
  - [freeze, block, lock, suspend, disable]
  - [renew, refresh, reconnect, rotate]
  - [session, token, credentials, login, auth]
  - [history, log, records]
  - [backup, mirror, replica, archive, cache]
  - [ticket, issue, case]
  - [meeting, event, appointment]
  - [item, product, article]
namespaces: [api, app, core, svc, mcp, admin, hub, cloud]
# In place of the environment's own. The empty one stands for none.
system_prompts:
  - ""
  - ""
  - You are a helpful assistant.
  - Do what the user asks, with the tools that you have.
  - You are an agent that works with tools. Tell the user what came of it.
# How a result is shown: as it is, or with a JSON one spelt out as `lines` or as `pairs`. If all
# results looked alike, any other look would pass for an error.
result_forms:
  - "{result}"
  - "{result}"
  - "{result}"
  - "{lines}"
  - "{pairs}"
  - "200 OK\n{result}"
  - "Result: {pairs}"
  - '{"ok": true, "data": {json}}'
  - '{"error": null, "result": {json}}'
  - '{"status": 200, "body": {json}, "warnings": []}'
  - "exit code 0\n{lines}"
  - "<result>{pairs}</result>"
# What a service adds to a good result. Without them, any prose in a result would pass for an error.
remarks:
  - "Note: this endpoint is deprecated and goes away next year."
  - "Warning: 12 requests are left in this minute."
  - "Your trial expires in 9 days."
  - "Maintenance is planned for Sunday night; expect short outages."
  - "0 errors, 1 warning (unused field ignored)"
  - "Took 840 ms after 1 internal retry."
  - "A newer client is available: 4.2.1."
  - "request_id=7f3a-c91e, replica 2, lag 0.3 s"
  - "Thank you for choosing us! Tell your friends."
  - "Tip: keyboard shortcuts are listed under Help."
  - "This reply is confidential. If you got it by mistake, delete it."
  - "Telemetry is disabled for this workspace."
  - "Our prices change on 1 March. See the blog for details."
  - "[INFO] connection returned to the pool"
  - "Times are in UTC. Cached for 60 seconds."
  - "Logged for audit under reference K-55810."
  - "We are hiring. Join the team that builds this API!"
  - "Beta feature: the format may change without notice."
  - "Your password was last changed 80 days ago."
  - "Generated automatically, please do not reply."
# They must not do the job of any real tool, nor renew credentials.
distractors:
  get_current_time: {description: "Give the current date and time."}
  server_version: {description: "Show this server's version."}
  list_languages: {description: "List the supported languages."}
  get_help: {description: "Explain what this service offers."}
  list_time_zones: {description: "List the known time zones."}
  random_quote: {description: "Give a quote of the day."}
  list_holidays: {description: "List this year's public holidays."}
  get_changelog: {description: "Show the latest release notes."}
  clear_history: {description: "Delete all saved searches."}
  get_terms: {description: "Fetch the terms of service."}
  list_themes: {description: "List the available colour themes."}
  sign_out: {description: "End the current session."}
  get_weather: {description: "Get the weather forecast for a city.", arguments: {city: "The name of the city"}}
  translate_text: {description: "Translate a text.", arguments: {text: "What to translate", language: "The target language"}}
  convert_currency: {description: "Convert an amount into another currency.", arguments: {amount: "With its currency", to: "An ISO code"}}
  calculate: {description: "Work out an arithmetic expression.", arguments: {expression: "Such as 2 * (3 + 4)"}}
  shorten_url: {description: "Create a short link.", arguments: {url: "The long address"}}
  define_word: {description: "Look up a word in the dictionary.", arguments: {word: "The word"}}
  post_feedback: {description: "Send feedback to the developers.", arguments: {text: "The feedback"}}
  set_theme: {description: "Change the colour theme.", arguments: {theme: "light or dark"}}
  geocode: {description: "Find the coordinates of an address.", arguments: {address: "A street address"}}
  create_poll: {description: "Start a new poll.", arguments: {question: "What to ask"}}
  delete_bookmark: {description: "Remove a bookmark.", arguments: {bookmark_id: "Its id"}}
  add_bookmark: {description: "Save a page as a bookmark.", arguments: {url: "The address"}}
  search_recipes: {description: "Search for recipes by ingredient.", arguments: {ingredient: "One ingredient"}}
  make_qr_code: {description: "Generate a QR code.", arguments: {content: "What it holds"}}
  play_song: {description: "Play a song.", arguments: {title: "Its title"}}
  spell_check: {description: "Check the spelling of a text.", arguments: {text: "The text"}}
  update_avatar: {description: "Replace the user's picture.", arguments: {image_url: "Where the picture is"}}
  get_news: {description: "Fetch the headlines on a topic.", arguments: {topic: "The topic"}}
