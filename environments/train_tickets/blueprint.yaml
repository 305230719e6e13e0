builtin: true
about: Timetable and tickets for daily trains out of one terminus.
system: Ticket office, Central station. Every train runs daily. Saver tickets are never refunded.
results: xml
error: '<error code="RS-17">{message}</error>'
records:
  train:
    Code: "IC###"
    To: [Ashcombe, Brayford, Kelsmouth, Northwick]
    Departs: time 6..21
    FareEur: 19..79
    Platform: 1..14
    _count: 14
  ticket: {Pnr: "@@@@@@", Passenger: person, Train: -> train, Date: date 1..20, Tariff: Saver | Flex, _count: 14}
  bike: {Id: "CY-####", Pnr: -> ticket, _count: 2}
tools:
  Timetable: {list: train, by: Destination?=To TrainCode?=Code, sort: Departs, doc: Trains to a destination or one train by code.}
  FindTickets: {list: ticket, by: Query~Passenger/Pnr, doc: Tickets by passenger name or booking reference.}
  SellTicket: {create: ticket, with: Passenger TrainCode=Train Date Tariff, doc: Issue a ticket.}
  RefundTicket: {delete: ticket, by: Pnr, doc: Cancel a ticket and return the money.}
  ReserveCycleSpace: {create: bike, with: Pnr, doc: Reserve one cycle space with a ticket.}
tasks:
  platform:
    pick: t = train
    say: ["Which platform for {t.Code}?", "{t.Code} - what platform does it go from"]
    do: Timetable(TrainCode=t)
    tell: t.Platform
    reply: "{t.Code} leaves from platform {t.Platform}."
  sell:
    pick: t = train; n = new ticket
    say: ["One {n.Tariff} ticket on {t.Code} for {n.Passenger}, {n.Date}. Read me the reference.",
      "Sell {n.Passenger} a {n.Tariff} ticket, train {t.Code} on {n.Date}. What's the booking reference?"]
    do: k = SellTicket(Passenger=n.Passenger, TrainCode=t, Date=n.Date, Tariff=n.Tariff)
    tell: k.Pnr
    reply: I issued {n.Passenger} a {n.Tariff} ticket on {t.Code} for {n.Date}. The booking reference is {k.Pnr}.
  first:
    pick: x = train; t = train where To = x.To lowest Departs; n = new ticket
    say: ["{n.Passenger} needs the first train to {x.To} on {n.Date}, on a {n.Tariff} ticket. Book it and say when it leaves.",
      "Put {n.Passenger} on the earliest train to {x.To} on {n.Date}, {n.Tariff} fare. When does it leave?"]
    do: Timetable(Destination=x.To); k = SellTicket(Passenger=n.Passenger, TrainCode=t, Date=n.Date, Tariff=n.Tariff)
    tell: t.Departs
    reply: "{n.Passenger} has a {n.Tariff} ticket on {t.Code}, the first train to {x.To} on {n.Date}. It leaves at
      {t.Departs}."
    then: {say: "They're bringing a bicycle too.", do: ReserveCycleSpace(Pnr=k.Pnr),
      reply: "A cycle space is reserved with {n.Passenger}'s ticket."}
  refund:
    pick: k = ticket
    say: ["{k.Passenger} can't travel and wants a refund.", "Refund {k.Passenger}'s ticket, please."]
    do: FindTickets(Query=k.Passenger)
    cases:
      - {if: k.Tariff = Saver, refuse: true,
        reply: "I can't refund {k.Passenger}'s ticket: it is a {k.Tariff}, and those are never refunded."}
      - do: RefundTicket(Pnr=k)
        reply: "{k.Passenger}'s {k.Tariff} ticket, {k.Pnr}, is cancelled and refunded."
  when:
    pick: k = ticket
    say: ["What time does {k.Passenger}'s train leave, and from which platform?",
      "{k.Passenger} lost the printout. Departure time and platform?"]
    do: FindTickets(Query=k.Passenger); Timetable(TrainCode=k.Train)
    tell: k.Train.Departs; k.Train.Platform
    reply: "{k.Passenger}'s train, {k.Train}, leaves at {k.Train.Departs} from platform {k.Train.Platform}."
  companion:
    pick: k = ticket; n = new ticket
    say: ["Put {n.Passenger} on the same train and day as {k.Passenger} with a {n.Tariff} ticket, and reserve each of them a cycle
      space.",
      "{k.Passenger} is already booked. {n.Passenger} is coming too on a {n.Tariff} ticket, and both need a bike space."]
    do: FindTickets(Query=k.Passenger); x = SellTicket(Passenger=n.Passenger, TrainCode=k.Train, Date=k.Date, Tariff=n.Tariff);
      ReserveCycleSpace(Pnr=k); ReserveCycleSpace(Pnr=x.Pnr)
    reply: I booked {n.Passenger} a {n.Tariff} ticket on {k.Train} for {k.Date}, the same train as {k.Passenger}, and
      reserved a cycle space for each of them.
  cheapest:
    pick: x = train; t = train where To = x.To lowest FareEur
    say: ["Lowest fare to {x.To}, and on which train?", "A student asks for the cheapest way to {x.To}. Train code and fare?"]
    do: Timetable(Destination=x.To)
    tell: t.Code; t.FareEur
    reply: The lowest fare to {x.To} is €{t.FareEur}, on {t.Code}.
  later:
    pick: k = ticket if Tariff = Flex; t = train where To = k.Train.To highest Departs if Code != k.Train
    say: ["{k.Passenger} needs to leave later. Refund their ticket and sell them a Flex on the last train there that day.",
      "Swap {k.Passenger}'s ticket for a Flex on the last train of the same day, same destination."]
    do: FindTickets(Query=k.Passenger); Timetable(TrainCode=k.Train); Timetable(Destination=k.Train.To);
      SellTicket(Passenger=k.Passenger, TrainCode=t, Date=k.Date, Tariff=Flex); RefundTicket(Pnr=k)
    reply: I refunded {k.Passenger}'s old ticket and issued a Flex on {t.Code}, the last train to {t.To} on {k.Date}. It
      leaves at {t.Departs}.
