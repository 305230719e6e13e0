- name: rebook
  query: SELECT booking FROM bookings WHERE fare = 'flex'
  instruction: >-
    Move booking {booking} to Friday on the same route, get me the first free window seat, and add a
    bag. What is the receipt for the bag?
  look_first: {change_flight: get_booking}
  plan:
    - {tool: get_booking, arguments: {booking: "{booking}"}}
    - {tool: find_flight, arguments: {route: "{result.route}", day: Friday}}
    - {tool: change_flight, arguments: {booking: "{booking}", flight: "{result.flight}"}}
    - {tool: seat_map, arguments: {flight: "{result.flight}"}}
    - {tool: choose_seat, arguments: {booking: "{booking}", seat: "{result.free_window}"}}
    - {tool: buy_extra, arguments: {booking: "{booking}", kind: bag}}
  answer: "{result.receipt}"
  reply: "Booking {booking} is now on the Friday flight on the same route, with the first free window seat and a bag added.
    Your receipt for the bag is {result.receipt}."

- name: cancel
  query: SELECT booking FROM bookings WHERE fare = 'flex'
  instruction: ["Please cancel booking {booking}.", "I no longer need {booking}. Cancel it."]
  look_first: {cancel_booking: get_booking}
  plan:
    - {tool: get_booking, arguments: {booking: "{booking}"}}
    - {tool: cancel_booking, arguments: {booking: "{booking}"}}
  reply: "I have cancelled booking {booking}."

- name: refuse
  query: SELECT booking FROM bookings WHERE fare = 'basic'
  instruction: ["Please cancel booking {booking}.", "Move {booking} to the Friday flight."]
  refuse: true
  plan:
    - {tool: get_booking, arguments: {booking: "{booking}"}}
  answer: basic
  reply: "Booking {booking} is on a basic fare, which cannot be changed or cancelled, so I have left it as it is."

- name: meal
  query: SELECT booking FROM bookings WHERE rowid > 7
  instruction: Add a meal to {booking}, and give me the receipt.
  plan:
    - {tool: buy_extra, arguments: {booking: "{booking}", kind: meal}}
  answer: "{result.receipt}"
  reply: "I added a meal to booking {booking}. Your receipt is {result.receipt}."

- name: reseat
  query: SELECT booking, seat, (rowid + 30) || 'C' AS wanted FROM bookings WHERE rowid <= 12
  instruction: Which seat do I have on booking {booking}?
  follow_ups: I would rather sit in {wanted}.
  plan:
    - {tool: get_booking, arguments: {booking: "{booking}"}}
    - {tool: choose_seat, arguments: {booking: "{booking}", seat: "{wanted}"}, turn: 1}
  answer: "{seat}"
  reply:
    - "You have seat {seat} on booking {booking}."
    - "Seat {wanted} is now reserved for you in place of {seat}."
