builtin: true
about: A text-to-image service with models, jobs and upscaling.
system: Each generation and upscale is billed, so run only what is asked for.
error: '{"detail": [{"msg": "{message}"}]}'
records:
  model: {id: "mdl_%%%%%%", name: [Inkwash, Photoreal, Claymation, Blueprint, Pastel], credits_per_image: [2, 9, 6, 3, 4]}
  image:
    id: "img_%%%%%%%%"
    prompt: [a fox on a night train, lighthouse in fog, ramen stall in the rain, a library in a tree, robot watering ferns,
      desert motel,
      whale above a city, old tram in snow, teapot spaceship, heron on a rooftop, a coral castle, balloons over vineyards,
        cat astronaut,
      canyon at dawn, a paper village, moss-covered piano, neon laundromat, snail racetrack]
    model: -> model
    seed: 10000..999999
    aspect: square | portrait | landscape
    _count: 12
  upscale: {id: "up_%%%%%%", image: -> image, factor: [2, 4], _count: 2}
tools:
  list_models: {list: model, doc: Models and their prices.}
  generate: {create: image, with: model_id=model prompt options.aspect=aspect options.seed=seed, show: id, doc: Make one image.}
  history: {list: image, by: contains?~prompt model_id?=model, lag: true,
    doc: Past images. The newest may appear only when you ask again.}
  upscale: {create: upscale, with: image_id=image factor request_id?=@key, show: id, doc: Enlarge an image 2 or 4 times.}
  delete_image: {delete: image, by: image_id=id, reply: gone, doc: Delete an image.}
tasks:
  cost: {pick: m = model, say: ["How many credits is one {m.name} image?", "{m.name} price per image?"], do: list_models(),
    tell: m.credits_per_image, reply: "One {m.name} image costs {m.credits_per_image} credits."}
  make:
    pick: m = model; n = new image
    say: ['Generate "{n.prompt}" with {m.name}, {n.aspect}, seed {n.seed}.', '{m.name},
      {n.aspect}, seed {n.seed}: "{n.prompt}"']
    do: list_models(); generate(model_id=m, prompt=n.prompt, options.aspect=n.aspect, options.seed=n.seed)
    reply: 'I generated "{n.prompt}" with {m.name}, in {n.aspect} format with seed {n.seed}.'
  cheap:
    pick: m = model lowest credits_per_image; n = new image
    say: ['On the cheapest model, make "{n.prompt}" ({n.aspect}, seed {n.seed}), then upscale it 2x.',
      'Draft "{n.prompt}", {n.aspect}, seed {n.seed}, using whichever model costs least, and enlarge the result 2x.']
    do: list_models(); g = generate(model_id=m, prompt=n.prompt, options.aspect=n.aspect, options.seed=n.seed);
      upscale(image_id=g.id, factor=2)
    reply: '{m.name} is the cheapest model, so I made "{n.prompt}" with it ({n.aspect}, seed {n.seed}) and upscaled the
      result 2x.'
  seed:
    pick: i = image
    say: ['What seed did "{i.prompt}" use?', 'seed of my "{i.prompt}" picture?']
    do: history(contains=i.prompt)
    tell: i.seed
    reply: 'Your "{i.prompt}" image used seed {i.seed}.'
    then: {say: "It's going on a poster, upscale it 4x.", do: "upscale(image_id=i, factor=4)",
      reply: 'I upscaled "{i.prompt}" 4x for your poster.'}
  restyle:
    pick: i = image; m = model if id != i.model
    say: ['Redo "{i.prompt}" in {m.name}, with the same seed and aspect.',
      'same prompt, seed and aspect as my "{i.prompt}", but on {m.name}']
    do: history(contains=i.prompt); list_models();
      generate(model_id=m, prompt=i.prompt, options.aspect=i.aspect, options.seed=i.seed)
    reply: 'I redid "{i.prompt}" in {m.name}, with the same seed ({i.seed}) and {i.aspect} aspect.'
  batch:
    pick: m = model; xs = all image where model = m; f = [2, 4]
    say: ["Upscale all my {m.name} images {f}x.", "The printer wants every image made with {m.name} at {f}x."]
    do: list_models(); history(model_id=m); upscale(image_id=xs, factor=f)
    reply: "All your {m.name} images are upscaled {f}x: {xs.id}."
  bin: {pick: i = image, say: ["delete {i.id}", "{i.id} came out badly. Bin it."], do: delete_image(image_id=i),
    reply: "Deleted {i.id}."}
  prints:
    pick: a = image; b = image if id != a; f = [2, 4]
    say: ['I want prints of "{a.prompt}" and "{b.prompt}". Upscale both {f}x.',
      'upscale my "{a.prompt}" and "{b.prompt}" images {f}x']
    do: history(contains=a.prompt); history(contains=b.prompt); upscale(image_id=a, factor=f); upscale(image_id=b, factor=f)
    reply: 'Both "{a.prompt}" and "{b.prompt}" are upscaled {f}x.'
