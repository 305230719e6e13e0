- name: fuel
  query: SELECT id, 24 + rowid * 3 AS liters FROM vehicles WHERE rowid <= 10
  instruction:
    - Log {liters} liters of fuel for {id} and tell me the receipt number.
    - Log a refuelling of {liters} liters for {id}. What is the receipt number?
  plan:
    - {tool: fuel_log, arguments: {vehicle: "{id}", liters: "{liters}"}}
  answer: "{result.receipt}"
  reply: I logged {liters} liters of fuel for {id}, and the receipt number is {result.receipt}.
  check: SELECT 1 FROM fills WHERE vehicle = :id AND liters = :liters

- name: repair
  query: >
    SELECT id, name AS part FROM vehicles v JOIN parts p
    ON p.rowid IN (v.rowid % 5 + 1, (v.rowid + 1) % 5 + 1) WHERE v.rowid <= 5
  instruction:
    - Request a repair of the {part} on {id} and tell me the job id.
    - Request a new repair of the {part} on {id} and give me its job id.
  plan:
    - {tool: repair_request, arguments: {vehicle: "{id}", part: "{part}"}}
  answer: "{result.job_id}"
  reply: A repair of the {part} on {id} is requested, with job id {result.job_id}.
  check: SELECT 1 FROM repairs WHERE vehicle = :id AND part = :part

- name: assign
  query: SELECT id, name FROM vehicles v JOIN drivers d ON d.rowid = v.rowid % 7 + 1 WHERE v.rowid <= 6
  instruction:
    - Assign driver {name} to {id}.
    - "{id} has no driver. Assign {name} to it."
  plan:
    - {tool: driver_assign, arguments: {vehicle: "{id}", driver: "{name}"}}
  reply: "{name} is now assigned to {id}."
  check: SELECT 1 FROM vehicles WHERE id = :id AND driver = :name

- name: where
  query: SELECT id, town FROM vehicles WHERE rowid BETWEEN 7 AND 11
  instruction:
    - Where is {id} now?
    - Locate {id} for me.
  plan:
    - {tool: vehicle_locate, arguments: {vehicle: "{id}"}}
  answer: "{town}"
  reply: "{id} is in {town}."

- name: odometer
  query: SELECT id, odometer FROM vehicles WHERE rowid BETWEEN 12 AND 15
  instruction: What does the odometer of {id} read?
  plan:
    - {tool: tracker_read, arguments: {vehicle: "{id}"}}
  answer: "{odometer}"
  reply: The odometer of {id} reads {odometer} km.

- name: spare
  query: SELECT id FROM vehicles WHERE spare
  instruction: Which vehicle is the spare?
  plan:
    - {tool: spare_find}
  answer: "{id}"
  reply: The spare vehicle is {id}.

- name: assign-where
  query: >
    SELECT id, town, name FROM vehicles v JOIN drivers d ON d.rowid = (v.rowid + 2) % 7 + 1
    WHERE v.rowid BETWEEN 9 AND 15
  instruction: Assign driver {name} to {id} and find where {id} is now.
  plan:
    - {tool: driver_assign, arguments: {vehicle: "{id}", driver: "{name}"}}
    - {tool: vehicle_locate, arguments: {vehicle: "{id}"}}
  answer: "{town}"
  reply: I assigned {name} to {id}, which is now in {town}.

- name: assign-fuel
  query: >
    SELECT id, name, 74 - v.rowid * 3 AS liters
    FROM vehicles v JOIN drivers d ON d.rowid = (v.rowid + 4) % 7 + 1 WHERE v.rowid BETWEEN 9 AND 15
  instruction: Assign driver {name} to {id} and log {liters} liters of fuel for it. Tell me the receipt number.
  plan:
    - {tool: driver_assign, arguments: {vehicle: "{id}", driver: "{name}"}}
    - {tool: fuel_log, arguments: {vehicle: "{id}", liters: "{liters}"}}
  answer: "{result.receipt}"
  reply: "{name} is assigned to {id}, and its {liters} liters of fuel are logged under receipt {result.receipt}."

- name: repair-where
  query: >
    SELECT id, town, name AS part FROM vehicles v JOIN parts p ON p.rowid = (v.rowid + 2) % 5 + 1
    WHERE v.rowid <= 5
  instruction: Request a repair of the {part} on {id} and find where {id} is now.
  plan:
    - {tool: repair_request, arguments: {vehicle: "{id}", part: "{part}"}}
    - {tool: vehicle_locate, arguments: {vehicle: "{id}"}}
  answer: "{town}"
  reply: I requested a repair of the {part} on {id}, which is currently in {town}.

- name: repair-spare
  query: >
    SELECT v.id, name AS part, (SELECT id FROM vehicles WHERE spare) AS spare
    FROM vehicles v JOIN parts p ON p.rowid = (v.rowid + 3) % 5 + 1 WHERE v.rowid <= 5
  instruction: Find the spare vehicle and request a repair of the {part} on {id}. Tell me which one is the spare.
  plan:
    - {tool: spare_find}
    - {tool: repair_request, arguments: {vehicle: "{id}", part: "{part}"}}
  answer: "{spare}"
  reply: The spare is {spare}, and I requested a repair of the {part} on {id}.
