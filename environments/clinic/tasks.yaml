- name: lab
  query: >
    SELECT id, name AS test FROM patients JOIN tests ON tests.rowid = patients.rowid % 5 + 1
    WHERE patients.rowid > 6
  instruction:
    - Order a {test} test for patient {id} and tell me the order id.
    - Patient {id} needs a {test} test. Order it and give me the order id.
  plan:
    - {tool: orderLabTest, arguments: {patientId: "{id}", test: "{test}"}}
  answer: "{result.orderId}"
  reply: "I ordered the {test} test for patient {id}, and the order id is {result.orderId}."
  check: SELECT 1 FROM lab_orders WHERE patient = :id AND test = :test

- name: refer
  query: >
    SELECT id, name AS specialty FROM patients p JOIN specialties s
    ON s.rowid IN (p.rowid % 5 + 1, (p.rowid + 1) % 5 + 1) WHERE p.rowid <= 5
  instruction:
    - Refer patient {id} to {specialty} and tell me the referral id.
    - Create a {specialty} referral for patient {id}. What is its id?
  plan:
    - {tool: createReferral, arguments: {patientId: "{id}", specialty: "{specialty}"}}
  answer: "{result.referralId}"
  reply: "Patient {id} has been referred to {specialty}, with referral id {result.referralId}."
  check: SELECT 1 FROM referrals WHERE patient = :id AND specialty = :specialty

- name: arrive
  query: SELECT id FROM patients WHERE rowid <= 9
  instruction:
    - Check in patient {id}.
    - Patient {id} is at the desk. Please check them in.
  plan:
    - {tool: checkInPatient, arguments: {patientId: "{id}"}}
  reply: "Patient {id} is checked in."
  check: SELECT 1 FROM patients WHERE id = :id AND visit = 'checked_in'

- name: policy
  query: SELECT id, policy FROM patients WHERE rowid <= 6
  instruction:
    - What is the insurance policy number of patient {id}?
    - Look up the policy number for patient {id}.
  plan:
    - {tool: getInsurance, arguments: {patientId: "{id}"}}
  answer: "{policy}"
  reply: "The insurance policy number for patient {id} is {policy}."

- name: doctor
  query: SELECT doctor FROM on_call
  instruction: Which doctor is on call?
  plan:
    - {tool: whoIsOnCall}
  answer: "{doctor}"
  reply: "Dr. {doctor} is on call."

- name: arrive-lab
  query: >
    SELECT id, name AS test FROM patients JOIN tests ON tests.rowid = (patients.rowid + 1) % 5 + 1
    WHERE patients.rowid <= 8
  instruction: Check in patient {id} and order a {test} test for them. Tell me the order id.
  plan:
    - {tool: checkInPatient, arguments: {patientId: "{id}"}}
    - {tool: orderLabTest, arguments: {patientId: "{id}", test: "{test}"}}
  answer: "{result.orderId}"
  reply: "Patient {id} is checked in and their {test} test is ordered, with order id {result.orderId}."

- name: arrive-policy
  query: SELECT id, policy FROM patients WHERE rowid > 9
  instruction: Check in patient {id} and get the insurance of patient {id}. Tell me the policy number.
  plan:
    - {tool: checkInPatient, arguments: {patientId: "{id}"}}
    - {tool: getInsurance, arguments: {patientId: "{id}"}}
  answer: "{policy}"
  reply: "I checked in patient {id}, and their insurance policy number is {policy}."

- name: arrive-refer
  query: >
    SELECT id, name AS specialty FROM patients p JOIN specialties s ON s.rowid = (p.rowid + 2) % 5 + 1
    WHERE p.rowid <= 5
  instruction: Check in patient {id} and create a {specialty} referral for them. Tell me the referral id.
  plan:
    - {tool: checkInPatient, arguments: {patientId: "{id}"}}
    - {tool: createReferral, arguments: {patientId: "{id}", specialty: "{specialty}"}}
  answer: "{result.referralId}"
  reply: "I checked in patient {id} and referred them to {specialty}, under referral id {result.referralId}."

- name: arrive-doctor
  query: SELECT id, doctor FROM patients, on_call WHERE patients.rowid > 12
  instruction: Look up who is on call and check in patient {id}. Tell me the doctor's name.
  plan:
    - {tool: whoIsOnCall}
    - {tool: checkInPatient, arguments: {patientId: "{id}"}}
  answer: "{doctor}"
  reply: "Dr. {doctor} is on call, and patient {id} is now checked in."
