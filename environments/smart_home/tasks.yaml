- name: evening
  query: >
    SELECT a.room, b.room AS other, 5 * a.rowid AS percent, 20 + a.rowid AS minutes
    FROM rooms a JOIN rooms b ON b.rowid = a.rowid % 12 + 1
  instruction: >-
    In the {room}, set the heat to 21, dim the lights to {percent} percent and close the blinds.
    Turn off the lights in the {other}. Then set a timer in the {room} for {minutes} minutes, and
    tell me its id.
  look_first: {set_thermostat: room_status}
  plan:
    - {tool: room_status, arguments: {room: "{room}"}}
    - {tool: set_thermostat, arguments: {room: "{room}", celsius: 21}}
    - {tool: dim_lights, arguments: {room: "{room}", percent: "{percent}"}}
    - {tool: move_blinds, arguments: {room: "{room}", position: closed}}
    - {tool: dim_lights, arguments: {room: "{other}", percent: 0}}
    - {tool: add_timer, arguments: {room: "{room}", minutes: "{minutes}"}}
  answer: "{result.timer}"

- name: too-warm
  query: SELECT room, highest, highest + 3 AS celsius FROM rooms
  instruction: ["Heat the {room} to {celsius} degrees.", "I want {celsius} degrees in the {room}."]
  refuse: true
  plan:
    - {tool: room_status, arguments: {room: "{room}"}}
  answer: "{highest}"

- name: cold-then-heat
  query: SELECT room, measured, highest - 1 AS celsius FROM rooms
  instruction: How warm is the {room}?
  follow_ups: Then heat it to {celsius} degrees.
  look_first: {set_thermostat: room_status}
  plan:
    - {tool: room_status, arguments: {room: "{room}"}}
    - {tool: set_thermostat, arguments: {room: "{room}", celsius: "{celsius}"}, turn: 1}
  answer: "{measured}"

- name: timer
  query: SELECT room, 3 * rowid + 2 AS minutes FROM rooms
  instruction: Chime in the {room} in {minutes} minutes. Which timer is that?
  plan:
    - {tool: add_timer, arguments: {room: "{room}", minutes: "{minutes}"}}
  answer: "{result.timer}"

- name: wipe
  query: SELECT room, sensor FROM rooms
  instruction: I am selling the sensor in the {room}. Reset it to factory settings.
  plan:
    - {tool: room_status, arguments: {room: "{room}"}}
    - {tool: factory_reset, arguments: {sensor: "{sensor}"}}
