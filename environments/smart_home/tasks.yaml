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
  reply: "In the {room}, I set the heat to 21 degrees, dimmed the lights to {percent} percent, closed the blinds and set
    timer {result.timer} for {minutes} minutes. The lights in the {other} are off."

- name: too-warm
  query: SELECT room, highest, highest + 3 AS celsius FROM rooms
  instruction: ["Heat the {room} to {celsius} degrees.", "I want {celsius} degrees in the {room}."]
  refuse: true
  plan:
    - {tool: room_status, arguments: {room: "{room}"}}
  answer: "{highest}"
  reply: "I left the thermostat as it is, because {celsius} degrees is above the limit of {highest} degrees for the
    {room}."

- name: cold-then-heat
  query: SELECT room, measured, highest - 1 AS celsius FROM rooms
  instruction: How warm is the {room}?
  follow_ups: Then heat it to {celsius} degrees.
  look_first: {set_thermostat: room_status}
  plan:
    - {tool: room_status, arguments: {room: "{room}"}}
    - {tool: set_thermostat, arguments: {room: "{room}", celsius: "{celsius}"}, turn: 1}
  answer: "{measured}"
  reply:
    - "It's {measured} degrees in the {room}."
    - "I set the thermostat in the {room} to {celsius} degrees."

- name: timer
  query: SELECT room, 3 * rowid + 2 AS minutes FROM rooms
  instruction: Chime in the {room} in {minutes} minutes. Which timer is that?
  plan:
    - {tool: add_timer, arguments: {room: "{room}", minutes: "{minutes}"}}
  answer: "{result.timer}"
  reply: "The chime is set for {minutes} minutes from now in the {room}. It's timer {result.timer}."

- name: wipe
  query: SELECT room, sensor FROM rooms
  instruction: I am selling the sensor in the {room}. Reset it to factory settings.
  plan:
    - {tool: room_status, arguments: {room: "{room}"}}
    - {tool: factory_reset, arguments: {sensor: "{sensor}"}}
  reply: "Sensor {sensor} in the {room} has been reset to factory settings."
