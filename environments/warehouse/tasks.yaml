- name: ship
  query: >
    SELECT sku, items.rowid + 2 AS quantity, name AS city
    FROM items JOIN cities ON cities.rowid = items.rowid % 6 + 1
  instruction:
    - Ship {quantity} units of {sku} to {city} and give me the tracking number.
    - Send {quantity} of item {sku} to {city}. I need the tracking number.
  plan:
    - {tool: ship_item, arguments: {sku: "{sku}", quantity: "{quantity}", city: "{city}"}}
  answer: "{result.tracking}"
  check: SELECT 1 FROM shipments WHERE sku = :sku AND quantity = :quantity AND city = :city
  reply: Shipped {quantity} units of {sku} to {city}. The tracking number is {result.tracking}.

- name: count
  query: SELECT sku, units FROM items
  instruction:
    - How many units of {sku} are in stock?
    - What is the stock level of {sku}?
  plan:
    - {tool: check_stock, arguments: {sku: "{sku}"}}
  answer: "{units}"
  reply: There are {units} units of {sku} in stock.

- name: move
  query: SELECT sku, 'K' || (rowid % 9 + 1) AS shelf FROM items WHERE rowid <= 14
  instruction:
    - Move {sku} to shelf {shelf}.
    - Item {sku} belongs on shelf {shelf} now. Please move it.
  plan:
    - {tool: move_item, arguments: {sku: "{sku}", shelf: "{shelf}"}}
  check: SELECT 1 FROM items WHERE sku = :sku AND shelf = :shelf
  reply: "{sku} is now on shelf {shelf}."

- name: order
  query: >
    SELECT sku, 20 - items.rowid AS quantity, name AS city
    FROM items JOIN cities ON cities.rowid = (items.rowid + 3) % 6 + 1 WHERE items.rowid > 6
  instruction: A buyer in {city} ordered {quantity} units of {sku}. Ship them and report the tracking number.
  plan:
    - {tool: ship_item, arguments: {sku: "{sku}", quantity: "{quantity}", city: "{city}"}}
  answer: "{result.tracking}"
  reply: I shipped the {quantity} units of {sku} to {city}, under tracking number {result.tracking}.

- name: compare
  query: >
    SELECT a.sku AS first, a.units AS first_units, b.sku AS second, b.units AS second_units
    FROM items a JOIN items b ON b.rowid = a.rowid + 8 WHERE a.rowid <= 5
  instruction: Check the stock of both {first} and {second}.
  plan:
    - {tool: check_stock, arguments: {sku: "{first}"}}
    - {tool: check_stock, arguments: {sku: "{second}"}}
  answer: ["{first_units}", "{second_units}"]
  reply: We have {first_units} units of {first} and {second_units} units of {second}.
