builtin: true
about: Places on a town map, and the user's saved lists.
error: '{"status": "INVALID_REQUEST", "error_message": "{message}"}'
wrap: results
records:
  place:
    placeId: "pl%%%%%%%%%%"
    name, kind: [[Copper Kettle, cafe], [Bean There, cafe], [Early Bird, cafe], [Inkwell, bookshop], [Dog Ear, bookshop],
      [Second Chapter, bookshop], [Rye House, bakery], [Crumb, bakery], [Proof, bakery], [The Anchor, pub], [Three Tuns, pub],
      [The Plough, pub], [Spoke, bikes], [Chain Gang, bikes]]
    address: address
    phone: phone
    rating: 3.1..4.9
    distanceM: 120..3400 by 10
  list: {listId: "L%%%%", title: [Weekend, Favourites, With visitors, Rainy day, To try]}
  pin: {pinId: "pin%%%%", list: -> list, place: -> place, _count: 5}
tools:
  searchPlaces:
    {list: place, by: text?~name type?=kind pageToken?=@cursor, page_size: 5, show: placeId name kind rating distanceM,
     doc: Places near the user. Distances are in metres.}
  placeDetails: {get: place, by: placeId, doc: Address and phone of a place.}
  myLists: {list: list, doc: The user's lists.}
  newList: {create: list, with: title, doc: Start a list.}
  savePlace: {create: pin, with: listId=list placeId=place, doc: Save a place to a list.}
  listPins: {list: pin, by: listId=list, show: pinId place name=place.name, doc: What a list holds.}
  removePin: {delete: pin, by: pinId, doc: Take a place off a list.}
tasks:
  far:
    pick: p = place
    say: ["How far away is {p.name}?", "distance to {p.name}?"]
    do: searchPlaces(text=p.name)
    tell: p.distanceM
    reply: "{p.name} is {p.distanceM} metres away."
    then: {say: "What's the address?", do: placeDetails(placeId=p), tell: p.address, reply: "It's at {p.address}."}
  nearest:
    pick: k = [cafe, bookshop, bakery, pub]; p = place where kind = k lowest distanceM
    say: ["Name and phone number of the nearest {k}?", "I need to ring the closest {k}. Which is it, and what's the number?"]
    do: searchPlaces(type=k); placeDetails(placeId=p)
    tell: p.name; p.phone
    reply: The nearest {k} is {p.name}, and its number is {p.phone}.
  save:
    pick: p = place; l = list
    say: ['Save {p.name} to my "{l.title}" list.', 'add {p.name} to "{l.title}"']
    do: searchPlaces(text=p.name); myLists(); savePlace(listId=l, placeId=p)
    reply: I saved {p.name} to your "{l.title}" list.
  crawl:
    pick: k = [cafe, bookshop, bakery, pub]; ps = all place where kind = k; t = [Saturday tour, Birthday route, Town trail]
    say: ['Make a list "{t}" with every {k} in town.', 'I want to try each {k} here. Put them all in a new list called "{t}".']
    do: searchPlaces(type=k); l = newList(title=t); savePlace(listId=l.listId, placeId=ps)
    reply: 'Your new list "{t}" has every {k} in town: {ps.name}.'
  unsave:
    pick: p = pin
    say: ['Take {p.place.name} off "{p.list.title}".', 'Gone off {p.place.name}. Remove it from my "{p.list.title}" list.']
    do: myLists(); listPins(listId=p.list); removePin(pinId=p)
    reply: '{p.place.name} is off your "{p.list.title}" list.'
  start: {pick: "t = [Lunch spots, Date ideas, Near work]", say: ['new list "{t}"', 'Start an empty list named "{t}".'],
    do: newList(title=t), reply: 'I started an empty list called "{t}".'}
  addresses:
    pick: a = place; b = place if placeId != a.placeId
    say: ["The taxi needs addresses for {a.name} and {b.name}.", "What are the addresses of {a.name} and {b.name}?"]
    do: searchPlaces(text=a.name); searchPlaces(text=b.name); placeDetails(placeId=a); placeDetails(placeId=b)
    tell: a.address; b.address
    reply: "{a.name} is at {a.address}, and {b.name} is at {b.address}."
