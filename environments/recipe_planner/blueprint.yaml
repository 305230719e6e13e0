builtin: true
about: A household's recipes, dinner plan and shopping list.
system: "You plan our dinners. Sam is allergic to nuts: never plan a recipe that has them, just tell me which nut it is."
records:
  recipe:
    slug: "r-%%%%"
    name, nut, minutes, main, grams: [[Pesto linguine, pine nut, 20, linguine, 400], [Dal tadka, none, 40, red lentils, 300],
      [Chicken korma, cashew, 55, chicken thighs, 600], [Leek risotto, none, 35, arborio rice, 320],
        [Fish pie, none, 70, haddock, 500],
      [Waldorf salad, walnut, 15, celery, 250], [Bean chilli, none, 45, black beans, 480],
        [Trout amandine, almond, 25, trout, 450],
      [Shakshuka, none, 30, tomatoes, 800], [Mushroom stew, none, 50, mushrooms, 650]]
  dinner: {id: "d###", recipe: -> recipe, day: date 0..2, servings: 2..6, _if: recipe.nut = none, _count: 2}
  line: {id: "s###", item: [butter, flour, oats, carrots, cheddar, spinach, sugar, onions, coffee, peas], grams: 200..900 by 50,
    _count: 5}
tools:
  find-recipes: {list: recipe, by: name?~, show: slug name minutes, doc: Search the recipe box.}
  read-recipe: {get: recipe, by: slug, doc: "A recipe's main ingredient, its weight in grams, and any nut in it."}
  print-recipe: {like: read-recipe, by: recipe=slug, results: text, doc: The recipe as a plain card.}
  plan-dinner: {create: dinner, with: slug=recipe day servings, doc: Put a recipe on the plan.}
  show-plan: {list: dinner, show: id name=recipe.name day servings, doc: Planned dinners.}
  shopping-list: {list: line, doc: What is on the list.}
  shopping-add: {create: line, with: item grams, reply: "Added {item}.", doc: Add a line.}
  shopping-tick: {delete: line, by: line=id, reply: Ticked off., doc: Remove a bought line.}
tasks:
  time: {pick: r = recipe, say: ["How many minutes does {r.name} take?", "cooking time for {r.name}, in minutes?"],
    do: find-recipes(name=r.name), tell: r.minutes, reply: "{r.name} takes {r.minutes} minutes."}
  plan:
    pick: r = recipe; d = date 3..9; n = 2..6
    say: ["Plan {r.name} for {d}, {n} servings.", "let's have {r.name} on {d}, there'll be {n} of us"]
    do: find-recipes(name=r.name); read-recipe(slug=r)
    cases:
      - {if: r.nut != none, refuse: true, tell: r.nut,
         reply: "I haven't planned {r.name}, because it contains {r.nut} and Sam is allergic to nuts."}
      - {do: "plan-dinner(slug=r, day=d, servings=n)", reply: "{r.name} is on the plan for {d}, with {n} servings."}
  buy:
    pick: n = new line
    say: ['Put {n.grams} g of {n.item} on the shopping list.', 'we need {n.item}, {n.grams} g']
    do: shopping-add(item=n.item, grams=n.grams)
    reply: "I put {n.grams} g of {n.item} on the shopping list."
  main:
    pick: r = recipe if nut = none
    say: ["What's the main ingredient of {r.name}, and how many grams?", "{r.name}: main ingredient and its weight?"]
    do: find-recipes(name=r.name); read-recipe(slug=r)
    tell: r.main; r.grams
    reply: "The main ingredient of {r.name} is {r.main}, and it calls for {r.grams} g."
    then: {say: Add that to the shopping list., do: "shopping-add(item=r.main, grams=r.grams)",
      reply: "Added {r.grams} g of {r.main} to the shopping list."}
  two:
    pick: a = recipe if nut = none; b = recipe if nut = none and slug != a.slug
    say: ["Add the main ingredients of {a.name} and {b.name} to the shopping list, as the recipes give them.",
      "I'm batch cooking {a.name} and {b.name}. Put each one's main ingredient on the list, recipe amounts."]
    do: find-recipes(); read-recipe(slug=a); read-recipe(slug=b); shopping-add(item=a.main, grams=a.grams);
      shopping-add(item=b.main, grams=b.grams)
    reply: "The shopping list now has {a.grams} g of {a.main} for {a.name} and {b.grams} g of {b.main} for {b.name}."
  got:
    pick: a = line; b = line if id != a.id
    say: ["Got the {a.item} and the {b.item}, tick them off.", "bought {a.item} and {b.item}. update the list"]
    do: shopping-list(); shopping-tick(line=a); shopping-tick(line=b)
    reply: "I've ticked the {a.item} and the {b.item} off the list."
  whole:
    pick: r = recipe if nut = none; d = date 3..9; n = 3..5
    say: ["{r.name} for {n} on {d}, please, and put its main ingredient on the list in the recipe's amount.",
      "Plan {r.name} on {d} ({n} servings) and add the main ingredient to the shopping list, same amount as in the recipe."]
    do: find-recipes(name=r.name); read-recipe(slug=r); plan-dinner(slug=r, day=d, servings=n);
      shopping-add(item=r.main, grams=r.grams)
    reply: "{r.name} is planned for {n} on {d}, and I added {r.grams} g of {r.main} to the shopping list."
