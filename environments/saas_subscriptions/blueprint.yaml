builtin: true
about: Subscription billing for a software product, with plans, seats and credits.
system: Support may grant credits of up to $100 on monthly accounts. Annual accounts get none from us - name their account manager
  instead.
results: text
error: "api_error: {message}"
records:
  plan: {code: "pl_@@##", "name, seat_price_usd": [[Starter, 8], [Team, 15], [Business, 24], [Scale, 39]], _count: 4}
  subscription:
    workspace: [acorn-labs, bluefin, copperleaf, dunehouse, emberly, foxglove, glasswing, hatchery, ironbark, junco, kitewell,
      lumen-co]
    company: company
    plan: -> plan
    seats: 12..80
    term: [monthly, annual]
    renews_on: date 2..28
    account_manager: person
    state: active | active | active | active | active | cancelling
  credit: {id: "cr_#####", workspace: -> subscription, amount_usd: 10..60 by 5, _count: 3}
tools:
  billing_plans: {list: plan, results: table, doc: Plans and monthly seat prices.}
  billing_find: {list: subscription, by: company~, show: workspace company, doc: Find a company's workspace.}
  billing_subscription: {get: subscription, by: workspace, doc: A workspace's subscription.}
  billing_portal_snapshot: {like: billing_subscription, by: slug=workspace, results: json,
    doc: What the customer's billing page shows.}
  billing_add_seats: {update: subscription, by: workspace, with: count+seats, reply: Seats added and prorated., doc: Add seats.}
  billing_remove_seats: {update: subscription, by: workspace, with: count-seats, reply: Seats removed., doc: Remove seats.}
  billing_change_plan: {update: subscription, by: workspace, with: plan_code=plan, reply: "{workspace} is on {plan}.",
    doc: Switch plan.}
  billing_cancel: {update: subscription, by: workspace, set: state = cancelling, reply: Cancels at term end., doc: Stop renewal.}
  billing_grant_credit: {create: credit, with: workspace amount_usd, reply: "Credit {id} applied.", doc: Credit the next invoice.}
  billing_credits: {list: credit, by: workspace, doc: Credits granted to a workspace.}
  billing_reauth: {renew: true, doc: Renew the support agent's key.}
tasks:
  renewal:
    pick: s = subscription if state = active
    say: ["When does {s.workspace} renew, and with how many seats?", "workspace {s.workspace}: seats and renewal date"]
    do: billing_subscription(workspace=s)
    tell: s.renews_on; s.seats
    reply: "Workspace {s.workspace} renews on {s.renews_on} with {s.seats} seats."
  more:
    pick: s = subscription if state = active; n = 2..15
    say: ["Add {n} seats to workspace {s.workspace}.", "{s.workspace} is hiring and wants {n} more seats"]
    do: billing_add_seats(workspace=s, count=n)
    reply: "I added {n} seats to workspace {s.workspace}."
  fewer:
    pick: s = subscription; n = 2..9
    say: ["{s.company} wants to drop {n} seats. Do that and tell me how many are left.",
      "Take {n} seats off {s.company} and tell me the new count."]
    do: billing_find(company=s.company); billing_remove_seats(workspace=s, count=n); x = billing_subscription(workspace=s)
    tell: x.seats
    reply: "I took {n} seats off {s.company}, which leaves {x.seats}."
  credit:
    pick: s = subscription; x = 20..100 by 10
    say: ["Give workspace {s.workspace} a ${x} credit for the outage.", "${x} goodwill credit for {s.workspace} please"]
    do: billing_subscription(workspace=s)
    cases:
      - {if: s.term = annual, refuse: true, tell: s.account_manager,
         reply: "I haven't granted the ${x} credit, because {s.workspace} is an annual account and support can't credit
           those. Their account manager is {s.account_manager}."}
      - do: billing_grant_credit(workspace=s, amount_usd=x)
        reply: "A credit of ${x} has been applied to workspace {s.workspace}."
  price:
    pick: s = subscription
    say: ["What does {s.company} pay per seat?", "I'm on a call with {s.company}. Their monthly seat price?"]
    do: billing_find(company=s.company); billing_subscription(workspace=s); billing_plans()
    tell: s.plan.seat_price_usd
    reply: "{s.company} pays ${s.plan.seat_price_usd} per seat per month, on the {s.plan.name} plan."
  upgrade:
    pick: s = subscription if state = active; p = plan if seat_price_usd > s.plan.seat_price_usd; n = 3..20
    say: ["Upgrade {s.company} to {p.name} and add {n} seats.",
      "{s.company} signed for the {p.name} plan plus {n} extra seats. Apply both."]
    do: billing_find(company=s.company); billing_plans(); billing_change_plan(workspace=s, plan_code=p);
      billing_add_seats(workspace=s, count=n)
    reply: "{s.company} is now on the {p.name} plan, with {n} seats added."
  cancel:
    pick: s = subscription if state = active
    say: ["{s.company} doesn't want to renew. Cancel at the end of the term.", "stop the renewal for {s.company}"]
    do: billing_find(company=s.company); billing_cancel(workspace=s)
    reply: "The subscription for {s.company} is set to cancel at the end of the term."
    then: {say: "Who's their account manager? I should warn them.", do: billing_subscription(workspace=s),
      tell: s.account_manager, reply: "Their account manager is {s.account_manager}."}
  downsize:
    pick: s = subscription if state = active; p = plan if seat_price_usd < s.plan.seat_price_usd; n = 2..8
    say: ["{s.company} is cutting costs. Move them down to {p.name} and take off {n} seats.",
      "downgrade {s.company} to the {p.name} plan, with {n} fewer seats"]
    do: billing_find(company=s.company); billing_plans(); billing_change_plan(workspace=s, plan_code=p);
      billing_remove_seats(workspace=s, count=n)
    reply: "I moved {s.company} down to the {p.name} plan and removed {n} seats."
