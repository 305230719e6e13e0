builtin: true
about: A personal food diary.
results: text
records:
  food:
    id: "f%%%%%"
    name, kcal_100g, protein_100g, usual: [[porridge, 71, 2.5, breakfast], [greek yoghurt, 97, 9.1, breakfast],
      [lentil soup, 56, 3.6, lunch], [brown rice, 123, 2.7, dinner], [grilled salmon, 206, 22.1, dinner],
      [hummus, 166, 7.9, lunch],
      [blueberries, 57, 0.7, breakfast], [roast chicken, 190, 28.9, dinner], [tofu, 76, 8.2, lunch], [broccoli, 35, 2.4, dinner]]
  entry: {id: 5000..9999, food: -> food, grams: 60..260 by 10, meal: breakfast | lunch | dinner, day: date -3..-1,
    _if: meal = food.usual, _count: 19}
tools:
  food-search: {list: food, by: text~name, show: id name kcal_100g protein_100g,
    doc: "Foods, with calories and grams of protein per 100 g."}
  diary-read: {list: entry, by: day meal?, show: id food food_name=food.name grams meal, doc: What was eaten on a day.}
  diary-log: {create: entry, with: food_id=food portion_g=grams meal day, reply: "Logged as entry {id}.", doc: Log one food.}
  diary-fix: {update: entry, by: entry_id=id, with: portion_g=grams, reply: Portion changed., doc: Correct a portion.}
  diary-erase: {delete: entry, by: entry_id=id, reply: Erased., doc: Remove an entry.}
tasks:
  facts:
    pick: f = food; g = 80..220 by 20
    say: ["calories and protein per 100 g of {f.name}?", "How much protein is in 100 g of {f.name}, and how many kcal?"]
    do: food-search(text=f.name)
    tell: f.kcal_100g; f.protein_100g
    reply: There are {f.kcal_100g} kcal and {f.protein_100g} g of protein in 100 g of {f.name}.
    then: {say: "OK, log {g} g of it for today's lunch.", do: "diary-log(food_id=f, portion_g=g, meal=lunch, day=today)",
      reply: "I logged {g} g of {f.name} for today's lunch."}
  log:
    pick: f = food if usual = breakfast; g = 80..250 by 10
    say: ["had {g} g of {f.name} for breakfast today", "Please put {g} g of {f.name} down as today's breakfast."]
    do: food-search(text=f.name); diary-log(food_id=f, portion_g=g, meal=breakfast, day=today)
    reply: Your diary now has {g} g of {f.name} for breakfast today.
  plate:
    pick: a = food if usual = dinner; b = food if usual = dinner and id != a.id; g = 100..200 by 25; h = 60..140 by 20
    say: ["Dinner tonight was {g} g {a.name} and {h} g {b.name}. Log both.", "log today's dinner: {a.name} {g} g, {b.name} {h} g"]
    do: food-search(text=a.name); food-search(text=b.name); diary-log(food_id=a, portion_g=g, meal=dinner, day=today);
      diary-log(food_id=b, portion_g=h, meal=dinner, day=today)
    reply: I logged {g} g of {a.name} and {h} g of {b.name} for today's dinner.
  portion:
    pick: e = entry
    say: ["How many grams of {e.food.name} did I have at {e.meal} on {e.day}?", "{e.day},
      {e.meal}: how big was my {e.food.name} portion?"]
    do: diary-read(day=e.day)
    tell: e.grams
    reply: You had {e.grams} g of {e.food.name} at {e.meal} on {e.day}.
  fix:
    pick: e = entry; g = 65..245 by 10
    say: ["The {e.food.name} at {e.meal} on {e.day} was really {g} g.",
      "fix my {e.meal} {e.food.name} on {e.day}, should be {g} g"]
    do: diary-read(day=e.day); diary-fix(entry_id=e, portion_g=g)
    reply: I corrected the {e.food.name} at {e.meal} on {e.day} to {g} g.
  erase: {pick: e = entry, say: ["erase entry {e.id}", "Entry {e.id} was a mistake, remove it."],
    do: diary-erase(entry_id=e),
    reply: "Entry {e.id} is erased."}
  again:
    pick: d = date -3..-1; m = [breakfast, lunch, dinner]; es = all entry where day = d and meal = m
    say: ["Today's {m} was exactly what I had for {m} on {d}. Log it again for today.", "copy my {m} from {d} to today's {m}"]
    do: diary-read(day=d, meal=m); diary-log(food_id=es.food, portion_g=es.grams, meal=m, day=today)
    reply: Everything you had for {m} on {d} is logged again for today's {m}, in the same portions.
  breakfast:
    pick: a = food if usual = breakfast; b = food if usual = breakfast and id != a; g = 120..200 by 20; h = 50..100 by 10
    say: ["Breakfast today was {g} g of {a.name} with {h} g of {b.name}.",
      "log this morning's breakfast: {g} g {a.name}, {h} g {b.name}"]
    do: food-search(text=a.name); food-search(text=b.name); diary-log(food_id=a, portion_g=g, meal=breakfast, day=today);
      diary-log(food_id=b, portion_g=h, meal=breakfast, day=today)
    reply: "Today's breakfast is logged: {g} g of {a.name} and {h} g of {b.name}."
