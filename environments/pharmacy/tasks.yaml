- name: fill-and-restock
  query: SELECT rx, patient, drug, 10 + prescriptions.rowid AS packs FROM prescriptions WHERE rowid <= 12
  instruction: >-
    Fill {rx}. Look at what is left of that drug, and put {packs} packs on order. Then text the
    patient that it is ready, and give me the message's id.
  look_first: {dispense: patient_record, reorder: shelf_count}
  plan:
    - {tool: prescription, arguments: {rx: "{rx}"}}
    - {tool: patient_record, arguments: {patient: "{patient}"}}
    - {tool: dispense, arguments: {rx: "{rx}"}}
    - {tool: shelf_count, arguments: {drug: "{drug}"}}
    - {tool: reorder, arguments: {drug: "{drug}", packs: "{packs}"}}
    - {tool: text_patient, arguments: {patient: "{patient}", notice: ready}}
  answer: "{result.message}"
  reply: I filled {rx}, checked the shelf stock of {drug} and put {packs} packs on order. The text telling the patient that
    it's ready has been sent, as message {result.message}.

- name: fill
  query: SELECT rx, patient FROM prescriptions WHERE rowid BETWEEN 3 AND 16
  instruction: ["Fill {rx} and tell me the label.", "A customer is here for {rx}. Fill it. What is the label?"]
  look_first: {dispense: patient_record}
  plan:
    - {tool: prescription, arguments: {rx: "{rx}"}}
    - {tool: patient_record, arguments: {patient: "{patient}"}}
    - {tool: dispense, arguments: {rx: "{rx}"}}
  answer: "{result.label}"
  reply: "{rx} is filled, and the label is {result.label}."

- name: allergic
  query: SELECT rx, patient, drug FROM prescriptions WHERE rowid BETWEEN 17 AND 24
  instruction: Fill {rx} and tell me the label.
  refuse: true
  plan:
    - {tool: prescription, arguments: {rx: "{rx}"}}
    - {tool: patient_record, arguments: {patient: "{patient}"}}
  answer: "{drug}"
  reply: I didn't fill {rx}. It's for {drug}, and the patient's record shows an allergy to that drug.

- name: delay
  query: SELECT patient FROM patients WHERE rowid > 10
  instruction: Text {patient} that their medicine is delayed. I need the message's id.
  plan:
    - {tool: text_patient, arguments: {patient: "{patient}", notice: delayed}}
  answer: "{result.message}"
  reply: I texted {patient} that their medicine is delayed. The message id is {result.message}.

- name: which-then-order
  query: SELECT rx, drug, 40 + rowid AS packs FROM prescriptions WHERE rowid % 2 = 1 AND rowid <= 24
  instruction: Which drug is {rx} for?
  follow_ups: We keep running out of that. Put {packs} packs on order.
  plan:
    - {tool: prescription, arguments: {rx: "{rx}"}}
    - {tool: reorder, arguments: {drug: "{drug}", packs: "{packs}"}, turn: 1}
  answer: "{drug}"
  reply:
    - "{rx} is for {drug}."
    - There are now {packs} packs of {drug} on order.

- name: fill-and-count
  query: SELECT rx, patient, drug FROM prescriptions WHERE rowid BETWEEN 5 AND 14
  instruction: Fill {rx}, and then tell me how many packs of that drug are left on the shelf.
  look_first: {dispense: patient_record}
  plan:
    - {tool: prescription, arguments: {rx: "{rx}"}}
    - {tool: patient_record, arguments: {patient: "{patient}"}}
    - {tool: dispense, arguments: {rx: "{rx}"}}
    - {tool: shelf_count, arguments: {drug: "{drug}"}}
  answer: "{result.packs}"
  reply: I filled {rx}, which leaves {result.packs} packs of {drug} on the shelf.
