builtin: true
about: Code review on a hosted git service, across four repositories.
system: >-
  You are a code review assistant acting for the signed-in maintainer. Never merge a pull request with fewer than two
  approvals.
error: '{"message": "{message}", "documentation_url": "https://docs.forge.example/rest"}'
missing: Not Found
records:
  repo: {name: [storefront, ledger, courier, toolbelt], default_branch: main | main | trunk, _count: 4}
  member: {login: username, name: person, _count: 8}
  pull:
    number: 120..980
    repo: -> repo
    title, head: [[Retry flaky uploads, retry-uploads], [Bump the YAML parser, bump-yaml], [Add health endpoint, healthz],
      [Cache config lookups, config-cache], [Fix leap year maths, leap-year], [Drop the old logger, drop-logger],
      [Validate empty payloads, empty-payload], [Speed up cold start, cold-start], [Document the release steps, release-docs],
      [Trim the base image, slim-image], [Handle closed sockets, closed-socket], [Split the test suite, split-tests],
      [Redact emails in logs, redact-logs], [Paginate the export, export-pages], [Use UTC everywhere, utc-only],
      [Remove dead settings, dead-settings], [Add request ids, request-ids], [Pin the linter, pin-linter],
      [Shorten the timeout, short-timeout], [Sort imports, sort-imports], [Escape CSV cells, csv-escape]]
    author: -> member
    state, approvals: [[open, 0], [open, 1], [open, 2], [open, 3], [open, 1], [open, 2], [merged, 2], [closed, 0]]
    changed_files: 2..38
    _count: 16
  check: {id: 70100..79900, pull: -> pull, name: lint | unit | e2e, conclusion: success | success | failure, _count: 14}
  comment: {id: 500100..599900, pull: -> pull, body: [Nice cleanup., Why this default?, Needs a changelog line.], _count: 7}
  review_request: {id: "RR_%%%%%%", pull: -> pull, reviewer: -> member, _if: reviewer != pull.author, _count: 6}
  release: {id: 9100..9900, repo: -> repo, tag: "v1.#.#", _count: 6}
tools:
  get_me: {reply: {login: maintainer, role: admin}, doc: The signed-in user.}
  list_repositories: {list: repo, doc: Repositories in the organization.}
  get_repository: {get: repo, by: repo=name, doc: One repository.}
  search_members: {list: member, by: q~name, doc: Find a member's login by their name.}
  list_pull_requests:
    {list: pull, by: repo state? author? page?=@page, page_size: 5, show: number title state author, doc: List pull requests.}
  search_pull_requests: {list: pull, by: q~title, show: number repo title state, doc: Search titles in every repository.}
  get_pull_request: {get: pull, by: pull_number=number, doc: "A pull request, with its approvals and size."}
  get_pull_by_ref: {like: get_pull_request, by: ref=number, doc: Resolve a cross-reference (a pull request number).}
  create_pull_request:
    {create: pull, with: repo title head, set: state = open; approvals = 0, show: number repo title state,
     doc: Open a pull request from a branch into the default branch.}
  rename_pull_request: {update: pull, by: pull_number=number, with: title, doc: Change a title.}
  close_pull_request: {update: pull, by: pull_number=number, set: state = closed, show: number state, doc: Close without merging.}
  merge_pull_request:
    {update: pull, by: pull_number=number, set: state = merged, reply: "Pull request {number} successfully merged",
     refuse: {state != open: Pull request is not mergeable}, doc: Merge a pull request.}
  list_check_runs: {list: check, by: pull_number=pull, doc: Check runs on a pull request.}
  list_comments: {list: comment, by: pull_number=pull, doc: The conversation on a pull request.}
  add_comment: {create: comment, with: pull_number=pull body, show: id, doc: Comment on a pull request.}
  delete_comment: {delete: comment, by: comment_id=id, doc: Delete a comment.}
  request_review: {create: review_request, with: pull_number=pull login=reviewer,
    doc: Ask a member to review. Emails them each time.}
  list_releases: {list: release, by: repo, doc: Releases of a repository.}
  create_release: {create: release, with: repo tag_name=tag, doc: Publish a release from the default branch.}
  refresh_installation_token: {renew: true, doc: Installation tokens last an hour. Call this for a new one.}
tasks:
  size:
    pick: p = pull
    say: ["How many files does PR {p.number} touch, and what's its branch?",
      "branch name and changed file count for #{p.number}?"]
    do: get_pull_request(pull_number=p)
    tell: p.changed_files; p.head
    reply: "PR #{p.number} touches {p.changed_files} files, and its branch is {p.head}."
  open:
    pick: r = repo; n = new pull
    say: ['Open a PR in {r} from branch {n.head}, titled "{n.title}". What number is it?',
      'just pushed {n.head} to {r}. make a PR called "{n.title}" and give me the number']
    do: p = create_pull_request(repo=r, title=n.title, head=n.head)
    tell: p.number
    reply: 'I opened "{n.title}" in {r} from {n.head}. It''s PR #{p.number}.'
    then:
      say: 'Add a comment on it: "Ready for review."'
      do: add_comment(pull_number=p.number, body='Ready for review.')
      reply: 'Your comment "Ready for review." is on PR #{p.number}.'
  release:
    pick: r = repo; t = v2.#.0
    say: ["Cut release {t} of {r}.", "{r} is good to go, please publish it as {t}"]
    do: create_release(repo=r, tag_name=t)
    reply: "Release {t} of {r} is published."
  merge:
    pick: p = pull if state = open
    say: ["Merge #{p.number}.", "Could you get PR {p.number} merged before the freeze?"]
    do: get_pull_request(pull_number=p)
    cases:
      - {if: p.approvals < 2, refuse: true,
         reply: "I didn't merge PR #{p.number}, because it has {p.approvals} of the 2 approvals required."}
      - {do: merge_pull_request(pull_number=p), reply: "PR #{p.number} had {p.approvals} approvals and is now merged."}
  reviewer:
    pick: p = pull if state = open; m = member if login != p.author
    say: ['Ask {m.name} to review "{p.title}".', 'The "{p.title}" PR needs eyes. Request a review from {m.name}, please.']
    do: search_pull_requests(q=p.title); search_members(q=m.name); request_review(pull_number=p, login=m)
    reply: 'I''ve asked {m.name} to review "{p.title}" (#{p.number}).'
  supersede:
    pick: p = pull if state = open; t = ['Superseded by the rewrite.', 'Closing as stale.', 'We went another way on this.']
    say: ['Comment "{t}" on the PR "{p.title}", then close it.', 'close "{p.title}" unmerged and leave the comment "{t}"']
    do: search_pull_requests(q=p.title); add_comment(pull_number=p, body=t); close_pull_request(pull_number=p)
    reply: '"{p.title}" (#{p.number}) is closed without merging, and I left the comment "{t}"'
  freeze:
    pick: r = repo; ps = all pull where repo = r and state = open; t = ['Please rebase today.', 'Code freeze starts Thursday.']
    say: ['Post "{t}" on every open PR in {r}.',
      'Everyone with an open pull request in {r} should hear this. Comment on each: "{t}"']
    do: list_pull_requests(repo=r, state=open); add_comment(pull_number=ps, body=t)
    reply: 'I posted "{t}" on every open PR in {r}: {ps.number}.'
  two_reviewers:
    pick: p = pull if state = open; a = member if login != p.author; b = member if login != p.author and login != a.login
    say: ["Request reviews on #{p.number} from {a.name} and {b.name}.", "get {a.name} and {b.name} on PR {p.number} as reviewers"]
    do: search_members(q=a.name); search_members(q=b.name); request_review(pull_number=p, login=a);
      request_review(pull_number=p, login=b)
    reply: "Reviews on PR #{p.number} are requested from {a.name} and {b.name}."
  hand_over:
    pick: r = repo; n = new pull; a = member; b = member if login != a.login
    say: ['Open a PR in {r} from {n.head} called "{n.title}", and ask {a.name} and {b.name} to review it.',
      'pushed {n.head} to {r}. PR it as "{n.title}" with {a.name} and {b.name} as reviewers']
    do: p = create_pull_request(repo=r, title=n.title, head=n.head); search_members(q=a.name); search_members(q=b.name);
      request_review(pull_number=p.number, login=a); request_review(pull_number=p.number, login=b)
    reply: '"{n.title}" is open in {r} from {n.head}, and I''ve asked {a.name} and {b.name} to review it.'
