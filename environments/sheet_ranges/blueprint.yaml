builtin: true
about: A market stall's spreadsheet, with a Prices tab and a Sales tab.
system: The workbook has two tabs, Prices and Sales.
results: csv
error: "#ERROR! {message}"
missing: "#REF! {value}"
records:
  price:
    row: [2, 3, 4, 5, 6, 7, 8]
    item, unit_eur: [[Honey, 7.25], [Beeswax candle, 4.75], [Lip balm, 3.15], [Mead, 14.95], [Honeycomb, 9.85], [Soap, 5.45],
      [Gift box, 22.75]]
  sale:
    row_id: "r%%%%"
    date: date -9..-1
    buyer: person
    item: Honey | Mead | Soap | Honeycomb | Beeswax candle | Lip balm | Gift box
    qty: 2..12
    _count: 14
tools:
  read_prices: {list: price, sort: row, doc: "Read Prices!A2:B."}
  write_price: {update: price, by: row, with: value=unit_eur, reply: "Updated Prices!B{row}", doc: Overwrite one price cell.}
  read_sales: {list: sale, by: filter.item?=item filter.buyer?~buyer offset?=@offset, page_size: 7, sort: date,
    doc: Read rows of Sales.}
  append_sale: {create: sale, with: values.date=date values.buyer=buyer values.item=item values.qty=qty,
    reply: "Appended {row_id}",
    doc: Append a row to Sales.}
  edit_sale: {update: sale, by: row_id, with: qty, reply: 1 cell updated, doc: Overwrite the quantity in a Sales row.}
tasks:
  price:
    pick: p = price
    say: ["what have we got {p.item} down at?", "A customer is asking the price of {p.item}."]
    do: read_prices()
    tell: p.unit_eur
    reply: "{p.item} is listed at €{p.unit_eur}."
  sale:
    pick: n = new sale
    say: ["Sold {n.qty} x {n.item} to {n.buyer} today. Put it in.", "new row: today, {n.buyer}, {n.item}, qty {n.qty}"]
    do: append_sale(values.date=today, values.buyer=n.buyer, values.item=n.item, values.qty=n.qty)
    reply: "I added a Sales row for today: {n.qty} x {n.item} to {n.buyer}."
  bought:
    pick: s = sale
    say: ["What did {s.buyer} buy, and how many?", "item and qty on {s.buyer}'s row?"]
    do: read_sales(filter.buyer=s.buyer)
    tell: s.item; s.qty
    reply: "{s.buyer} bought {s.qty} x {s.item}."
    then:
      say: They took the same again today. Add a row.
      do: append_sale(values.date=today, values.buyer=s.buyer, values.item=s.item, values.qty=s.qty)
      reply: "Another {s.qty} x {s.item} for {s.buyer} is in Sales, dated today."
  reprice:
    pick: p = price; x = [1, 2]; v = = p.unit_eur + x
    say: ["Change the price of {p.item} to {v}.", "{p.item} goes up to €{v} from today, update the sheet"]
    do: read_prices(); write_price(row=p, value=v)
    reply: "The price of {p.item} is now €{v}."
  typo:
    pick: s = sale; q = 13..20
    say: ["I mistyped {s.buyer}'s sale. The quantity was {q}.", "fix qty for {s.buyer}: {q}"]
    do: read_sales(filter.buyer=s.buyer); edit_sale(row_id=s, qty=q)
    reply: "I corrected the quantity on {s.buyer}'s {s.item} sale to {q}."
  basket:
    pick: b = person; x = 2..6; y = 2..4; z = 3..8; d = date -2..-1
    say: ["From the paper slip of {d}: {b} bought {x} Honey, {y} Mead and {z} Soap. One row each.",
      "enter three rows for {b}, dated {d} - Honey x{x}, Mead x{y}, Soap x{z}"]
    do: append_sale(values.date=d, values.buyer=b, values.item=Honey, values.qty=x);
      append_sale(values.date=d, values.buyer=b, values.item=Mead, values.qty=y);
      append_sale(values.date=d, values.buyer=b, values.item=Soap, values.qty=z)
    reply: "Three rows are in Sales for {b}, dated {d}: {x} x Honey, {y} x Mead and {z} x Soap."
  recount:
    pick: a = sale; b = sale if row_id != a; x = 13..16; y = 17..20
    say: ["Checked the receipts: {a.buyer} really took {x} and {b.buyer} took {y}. Correct both rows.",
      "two qty fixes. {a.buyer} -> {x}, {b.buyer} -> {y}"]
    do: read_sales(filter.buyer=a.buyer); read_sales(filter.buyer=b.buyer); edit_sale(row_id=a, qty=x); edit_sale(row_id=b, qty=y)
    reply: "Both rows are corrected: the quantity is now {x} for {a.buyer} and {y} for {b.buyer}."
  new_prices:
    pick: a = price; b = price if row != a; v = = a.unit_eur + 1; w = = b.unit_eur + 2; c = price if row != a and row != b;
      x = = c.unit_eur + 1
    say: ["New prices from today: {a.item} €{v}, {b.item} €{w}, {c.item} €{x}.",
      "update the price list - {a.item} {v}, {b.item} {w}, {c.item} {x}"]
    do: read_prices(); write_price(row=a, value=v); write_price(row=b, value=w); write_price(row=c, value=x)
    reply: "The Prices tab now has {a.item} at €{v}, {b.item} at €{w} and {c.item} at €{x}."
