builtin: true
about: The admin console of a multiplayer sandbox game.
system: Admin console. Ban only players with 3 or more strikes.
results: text
error: "[Server] {message}"
missing: "Unknown {record}: {value}"
records:
  world: {id: "w##", name: [Overland, Skyreach, Ashlands, Frostfall, Mirewood], difficulty: easy | normal | hard,
    seed: 100000..999999}
  player:
    id: "p%%%%%%"
    tag: [MossyBoots, xKestrel, Pixelwick, DuneRat, Bramble7, NoodleKing, IronFern, Sleet, Quartzy, OldGoat, Vesper9, TinCan]
    world: -> world
    coins: 200..4000 by 10
    strikes: [0, 1, 3, 4, 2]
    banned: [false]
  item: {id: "it###", name: [torch, iron ingot, healing potion, oak plank, ender map, rope], price: 5..60}
  gift: {id: "g%%%%", player: -> player, item: -> item, count: 2..32, _count: 3}
  backup: {id: "bak-%%%%%", world: -> world, taken: now, _count: 3}
  notice: {id: "n###", text: [Restart in ten minutes, Build contest tonight, Double XP this weekend, Lag fix is live], _count: 1}
  warp: {id: "wp###", world: -> world, name: [market, arena, docks, mine, spawn2, farm], x: -900..900, z: -900..900, _count: 3}
tools:
  worlds: {list: world, doc: List worlds.}
  difficulty: {update: world, by: world=id, with: level=difficulty, reply: Difficulty set., doc: Set difficulty.}
  who: {list: player, by: world?, show: id tag, doc: "Players, or those in one world."}
  whois: {get: player, by: tag, doc: Inspect a player.}
  seen: {like: whois, by: nickname=tag, doc: Player record from the stats plugin.}
  tp: {update: player, by: player=id, with: world, reply: Teleported., doc: Send a player to a world.}
  strike: {update: player, by: tag, set: strikes = strikes + 1, reply: Strike added., doc: Add one strike.}
  ban: {update: player, by: player=id, set: banned = true, reply: Banned., doc: Ban.}
  pardon: {update: player, by: player=id, set: banned = false, reply: Pardoned., doc: Lift a ban.}
  eco_give: {update: player, by: tag, with: amount+coins, reply: Coins given., doc: Add coins.}
  eco_take: {update: player, by: tag, with: amount-coins, reply: Coins taken., doc: Remove coins.}
  items: {list: item, by: name?~, doc: Item ids and shop prices.}
  give: {create: gift, with: player item count, reply: Delivered., doc: "Mail items to a player, by ids."}
  mailbox: {list: gift, by: player, doc: Items mailed to a player id.}
  backup: {create: backup, with: world, reply: "Saved {id}", doc: Snapshot a world.}
  backups: {list: backup, by: world, doc: Snapshots.}
  broadcast: {create: notice, with: text, reply: Sent., doc: Message everyone.}
  setwarp: {create: warp, with: world name pos.x=x pos.z=z, doc: Add a warp point.}
  warps: {list: warp, by: world, doc: Warp points.}
  tps: {reply: "19.8 ticks per second", doc: Server speed.}
  relogin: {renew: true, doc: Reopen the console session.}
tasks:
  coins:
    pick: p = player; n = 50..150 by 25
    say: ["how many coins has {p.tag} got", "Coin balance of {p.tag}?"]
    do: whois(tag=p.tag)
    tell: p.coins
    reply: "{p.tag} has {p.coins} coins."
    then: {say: "Some were duped. Take {n} away.", do: "eco_take(tag=p.tag, amount=n)",
      reply: "Took {n} coins away from {p.tag}."}
  ban:
    pick: p = player
    say: ["ban {p.tag}", "{p.tag} is griefing again. Ban them."]
    do: whois(tag=p.tag)
    cases:
      - if: p.strikes < 3
        refuse: true
        reply: "I didn't ban {p.tag}. Their strike count is {p.strikes}, and a ban needs 3 or more."
      - do: ban(player=p)
        reply: "{p.tag} had {p.strikes} strikes and is now banned."
  strike: {pick: p = player, say: ["Give {p.tag} a strike for spamming.", "one strike for {p.tag}"], do: strike(tag=p.tag),
    reply: "Added one strike to {p.tag}."}
  refund:
    pick: p = player; i = item; n = 2..16
    say: ["{p.tag} lost stuff in the crash. Send them {n} x {i.name}.", "mail {p.tag} {n} x {i.name}"]
    do: whois(tag=p.tag); items(name=i.name); give(player=p, item=i, count=n)
    reply: "Mailed {n} x {i.name} to {p.tag}."
  prize:
    pick: w = world; ps = all player where world = w; n = 100..500 by 100
    say: ["Everyone in {w.name} beat the boss. {n} coins each.", "pay {n} coins to each player in {w.name}"]
    do: worlds(); who(world=w); eco_give(tag=ps.tag, amount=n)
    reply: "Everyone in {w.name} got {n} coins each: {ps.tag}."
  patch:
    pick: w = world if difficulty != hard; t = ['Hard mode is on', 'Difficulty just went up', 'Gear up for hard mode']
    say: ['Back up {w.name}, switch it to hard, and announce "{t}".',
      '{w.name}: snapshot first, then hard mode. Also tell everyone "{t}".']
    do: worlds(); backup(world=w); difficulty(world=w, level=hard); broadcast(text=t)
    reply: '{w.name} is backed up and now set to hard, and I announced "{t}" to everyone.'
  warp:
    pick: w = world; n = new warp
    say: ['Add a warp "{n.name}" in {w.name} at x {n.x}, z {n.z}.', 'new warp in {w.name}: "{n.name}", x={n.x} z={n.z}']
    do: worlds(); setwarp(world=w, name=n.name, pos.x=n.x, pos.z=n.z)
    reply: 'The "{n.name}" warp is set in {w.name} at x {n.x}, z {n.z}.'
  join:
    pick: a = player; b = player if world != a.world
    say: ["{a.tag} and {b.tag} want to play together. Send {a.tag} over to {b.tag}'s world.",
      "{a.tag} wants to join {b.tag}'s world, move them"]
    do: whois(tag=a.tag); whois(tag=b.tag); tp(player=a, world=b.world)
    reply: "Teleported {a.tag} to {b.tag}'s world."
