builtin: true
about: Procurement in an ERP, from supplier offers to goods receipts.
system: Purchasing assistant, plant 1200. Orders above EUR 5000 are released by the plant manager, not by you.
results: xml
error: '<Return type="E">{message}</Return>'
missing: "{record} {value} does not exist"
records:
  material: {matNo: "M-######", text: [Hex bolts M8, Nitrile gloves, Pallet wrap, Bearing 6204, Cutting fluid],
    stockUnits: 20..400}
  vendor: {vendorNo: "V####",
    name: [Kessler Industrial, Norfab Supplies, Brandt MRO, Ferrum Trading, Delta Plant Supply, Weller Tools]}
  offer: {offerNo: "53######", matNo: -> material, vendorNo: -> vendor, unitEur: 14.00..26.00, leadDays: 2..21, _count: 13}
  order:
    poNo: "45########"
    offerNo: -> offer
    quantity: 100..420 by 10
    valueEur: = offerNo.unitEur * quantity
    status: held | held | released
    _count: 15
  receipt: {docNo: "50######", poNo: -> order, quantity: 10..40 by 10, _if: poNo.status = released, _count: 2}
tools:
  MaterialFind: {list: material, by: Text~text, doc: Find materials by description.}
  VendorGet: {get: vendor, by: VendorNo=vendorNo, doc: Vendor master data.}
  OfferList: {list: offer, by: MatNo=matNo, doc: Current supplier offers for a material.}
  PoCreate: {create: order, with: OfferNo=offerNo Quantity=quantity, set: status = held,
    doc: Create an order. It is held until released.}
  PoGetDetail: {get: order, by: PoNo=poNo, show: poNo offerNo vendorNo=offerNo.vendorNo quantity valueEur status,
    doc: Read an order.}
  PoList: {list: order, by: OfferNo?=offerNo Status?=status Skip?=@offset, page_size: 6, doc: List orders.}
  PoRelease: {update: order, by: PoNo=poNo, set: status = released, reply: "PO {poNo} released",
    doc: Release an order to its vendor.}
  GoodsReceiptPost:
    {create: receipt, with: PoNo=poNo Quantity=quantity, reply: "Document {docNo} posted", doc: Post a delivery to goods-in.}
  GoodsReceiptList: {list: receipt, by: PoNo=poNo, lag: true, doc: Receipts for an order. Posting is queued;
    a second read is current.}
tasks:
  stock:
    pick: m = material
    say: ["Units of {m.text} in stock?", "The line is asking about {m.text}. How many units do we hold?"]
    do: MaterialFind(Text=m.text)
    tell: m.stockUnits
    reply: "We have {m.stockUnits} units of {m.text} in stock."
  receive:
    pick: o = order if status = released; q = 20..60 by 5
    say: ["{q} units arrived on PO {o.poNo}. Post them and give me the document number.", "goods in: {o.poNo}, qty {q}. doc no?"]
    do: r = GoodsReceiptPost(PoNo=o, Quantity=q)
    tell: r.docNo
    reply: "The receipt of {q} units on PO {o.poNo} is posted as document {r.docNo}."
  release:
    pick: o = order if status = held
    say: ["Release PO {o.poNo}.", "The supplier is waiting on {o.poNo}, can you release it?"]
    do: PoGetDetail(PoNo=o)
    cases:
      - {if: o.valueEur > 5000, refuse: true,
         reply: "I haven't released PO {o.poNo}. It is worth EUR {o.valueEur}, and orders above EUR 5000 are released by
           the plant manager."}
      - do: PoRelease(PoNo=o)
        reply: "PO {o.poNo}, worth EUR {o.valueEur}, is released."
  supplier:
    pick: o = order
    say: ["Which company is PO {o.poNo} with?", "vendor name on {o.poNo}?"]
    do: PoGetDetail(PoNo=o); VendorGet(VendorNo=o.offerNo.vendorNo)
    tell: o.offerNo.vendorNo.name
    reply: "PO {o.poNo} is with {o.offerNo.vendorNo.name}."
  reorder:
    pick: o = order if status = released
    say: ["Raise a repeat of PO {o.poNo} and leave it held. What's the new number?",
      "same again as {o.poNo}, don't release. new PO no?"]
    do: PoGetDetail(PoNo=o); x = PoCreate(OfferNo=o.offerNo, Quantity=o.quantity)
    tell: x.poNo
    reply: "I raised a repeat of PO {o.poNo} for {o.quantity} units and left it held. The new number is {x.poNo}."
  cheapest:
    pick: m = material; f = offer where matNo = m lowest unitEur; q = 40..150 by 10
    say: ["Draft an order for {q} units of {m.text} at the lowest price on offer. Keep it held.",
      "{m.text}, {q} units, cheapest source. Create the PO but don't release yet."]
    do: MaterialFind(Text=m.text); OfferList(MatNo=m); x = PoCreate(OfferNo=f, Quantity=q)
    reply: "I created the order for {q} units of {m.text} at the lowest price on offer, EUR {f.unitEur} per unit, and left
      it held."
    then: {say: "Budget is confirmed. Release it.", do: PoRelease(PoNo=x.poNo),
      reply: "PO {x.poNo} for {q} units of {m.text} is now released."}
  urgent:
    pick: m = material; f = offer where matNo = m lowest leadDays; q = 30..120 by 10
    say: ["Urgent: order {q} units of {m.text} from whoever delivers fastest, release it, and tell me the vendor's name.",
      "We're about to run out of {m.text}. Create and release a PO for {q} on the shortest lead time. Which company is that?"]
    do: MaterialFind(Text=m.text); OfferList(MatNo=m); x = PoCreate(OfferNo=f, Quantity=q); PoRelease(PoNo=x.poNo);
      VendorGet(VendorNo=f.vendorNo)
    tell: f.vendorNo.name
    reply: "The order for {q} units of {m.text} is created and released. It's with {f.vendorNo.name}, whose lead time of
      {f.leadDays} days is the shortest."
