builtin: true
about: A shared facility's instruments, bookings, faults and calibrations.
error: '{"Code": "RequestFailed", "Message": "{message}"}'
wrap: Result
records:
  user: {Id: username, Name: person, CreditHours: 4..40, _count: 7}
  instrument:
    Tag: "INS-###"
    Name: [confocal microscope, mass spectrometer, flow cytometer, plate reader, ultracentrifuge, diffractometer, rheometer]
    Room: "@#.##"
    RunHours: 300..9000
    Keeper: -> user
  booking: {Id: "BK#####", Instrument: -> instrument, User: -> user, Day: date 1..12, _count: 11}
  fault: {Id: "F-###", Instrument: -> instrument, Summary: [will not power on, software freezes, fan has failed, overheats
      after start-up], _count: 3}
  calibration: {Certificate: "CAL-#####", Instrument: -> instrument, Day: date -200..-5, _count: 14}
tools:
  ListInstruments: {list: instrument, by: Name?~, show: Tag Name Room, doc: Instruments in the facility.}
  DescribeInstrument: {get: instrument, by: Tag, doc: Includes run hours and the keeper's user id.}
  FindUser: {list: user, by: Name~, doc: Search users.}
  GrantCredit: {update: user, by: UserId=Id, with: Hours+CreditHours, show: Id, doc: Add prepaid hours.}
  ListBookings: {list: booking, by: Tag?=Instrument UserId?=User, doc: Coming bookings.}
  CreateBooking: {create: booking, with: Tag=Instrument UserId=User Day ClientToken?=@key, doc: Book a session on a day.}
  DeleteBooking: {delete: booking, by: BookingId=Id, doc: Cancel a session.}
  ReportFault: {create: fault, with: Tag=Instrument Summary, doc: Tell the technicians about a fault.}
  ListCalibrations: {list: calibration, by: Tag=Instrument, doc: Calibration history.}
  LogRunHours: {update: instrument, by: Tag, with: Hours+RunHours, show: Tag, doc: Add to the hour meter.}
  GetOpeningHours: {reply: "Daily, 07:00 to 22:00", doc: When the facility is open.}
  RenewToken: {renew: true, doc: Get a fresh access token.}
tasks:
  room:
    pick: i = instrument
    say: ["Which room is the {i.Name} in?", "first day here, where's the {i.Name}?"]
    do: ListInstruments(Name=i.Name)
    tell: i.Room
    reply: "The {i.Name} is in room {i.Room}."
  book:
    pick: i = instrument; u = user; d = date 13..22
    say: ["Book the {i.Name} for {u.Name} on {d}.", "This is {u.Name}. I'd like the {i.Name} on {d}."]
    do: ListInstruments(Name=i.Name); FindUser(Name=u.Name); CreateBooking(Tag=i, UserId=u, Day=d)
    reply: "The {i.Name} is booked for {u.Name} on {d}."
  cancel:
    pick: b = booking
    say: ["{b.User.Name} no longer needs the {b.Instrument.Name} on {b.Day}. Cancel it.",
      "drop {b.User.Name}'s {b.Instrument.Name} slot, {b.Day}"]
    do: ListInstruments(Name=b.Instrument.Name); FindUser(Name=b.User.Name); ListBookings(Tag=b.Instrument, UserId=b.User);
      DeleteBooking(BookingId=b)
    reply: "I cancelled {b.User.Name}'s {b.Instrument.Name} booking for {b.Day}."
  broken:
    pick: i = instrument; n = new fault; bs = all booking where Instrument = i
    say: ['Report "{n.Summary}" on the {i.Name} and cancel all its bookings.',
      'The {i.Name} is down. File "{n.Summary}", then clear its bookings.']
    do: ListInstruments(Name=i.Name); ReportFault(Tag=i, Summary=n.Summary); ListBookings(Tag=i); DeleteBooking(BookingId=bs)
    reply: 'I reported "{n.Summary}" on the {i.Name} and cancelled all its bookings: {bs.Id}.'
  certificate:
    pick: i = instrument; c = calibration where Instrument = i highest Day
    say: ["The auditor wants the latest calibration certificate number for the {i.Name}.",
      "newest calibration cert no. of the {i.Name}?"]
    do: ListInstruments(Name=i.Name); ListCalibrations(Tag=i)
    tell: c.Certificate
    reply: "{c.Certificate} is the latest calibration certificate for the {i.Name}, dated {c.Day}."
  meter:
    pick: i = instrument; h = 2..11
    say: ["Log {h} run hours on {i.Tag}.", "{i.Tag} ran for {h} hours overnight, add them to its meter"]
    do: LogRunHours(Tag=i, Hours=h)
    reply: "Logged {h} run hours on {i.Tag}."
  credit:
    pick: u = user; h = 5..25 by 5
    say: ["How many prepaid hours does {u.Name} have?", "Check {u.Name}'s credit hours for me."]
    do: FindUser(Name=u.Name)
    tell: u.CreditHours
    reply: "{u.Name} has {u.CreditHours} prepaid hours."
    then: {say: "Their group just paid for {h} more. Add them.", do: "GrantCredit(UserId=u, Hours=h)",
      reply: "Added {h} prepaid hours to {u.Name}'s credit."}
