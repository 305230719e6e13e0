- name: swap
  query: SELECT student, course, hall FROM students JOIN courses ON needs = passed
  instruction: >-
    Student {student} wants {course} in place of the course that they take now. Make the swap, and
    order 2 certificates for them. Tell me the new course's hall and the order's reference.
  look_first: {enrol: [course_catalog, transcript]}
  plan:
    - {tool: course_catalog, arguments: {course: "{course}"}}
    - {tool: transcript, arguments: {student: "{student}"}}
    - {tool: timetable, arguments: {student: "{student}"}}
    - {tool: enrol, arguments: {student: "{student}", course: "{course}"}}
    - {tool: withdraw, arguments: {student: "{student}", course: ARTS100}}
    - {tool: order_certificate, arguments: {student: "{student}", copies: 2}}
  answer: ["{hall}", "{result.reference}"]
  reply: "Student {student} is now enrolled in {course}, which meets in {hall}, and withdrawn from ARTS100. I ordered 2
    certificates, with the reference {result.reference}."

- name: enrol
  query: SELECT student, course FROM students JOIN courses ON needs = passed
  instruction: ["Enrol student {student} in {course}.", "Can you sign {student} up for {course}?"]
  look_first: {enrol: [course_catalog, transcript]}
  plan:
    - {tool: course_catalog, arguments: {course: "{course}"}}
    - {tool: transcript, arguments: {student: "{student}"}}
    - {tool: enrol, arguments: {student: "{student}", course: "{course}"}}
  reply: "Student {student} has the prerequisite and is now enrolled in {course}."

- name: unprepared
  query: >
    SELECT student, min(course) AS course, needs FROM students JOIN courses ON needs != passed
    GROUP BY student
  instruction: ["Enrol student {student} in {course}.", "Can you sign {student} up for {course}?"]
  refuse: true
  plan:
    - {tool: course_catalog, arguments: {course: "{course}"}}
    - {tool: transcript, arguments: {student: "{student}"}}
  answer: "{needs}"
  reply: "I haven't enrolled student {student} in {course}, because its prerequisite, {needs}, is not on their transcript."

- name: certificate
  query: SELECT student, student % 5 + 3 AS copies FROM students
  instruction: Order {copies} certificates for student {student}. What is the reference?
  plan:
    - {tool: order_certificate, arguments: {student: "{student}", copies: "{copies}"}}
  answer: "{result.reference}"
  reply: "I ordered {copies} certificates for student {student}. The reference is {result.reference}."

- name: look-then-leave
  query: SELECT student FROM students
  instruction: I am student {student}. What am I taking this term?
  follow_ups: Please withdraw me from that.
  plan:
    - {tool: timetable, arguments: {student: "{student}"}}
    - {tool: withdraw, arguments: {student: "{student}", course: ARTS100}, turn: 1}
  answer: ARTS100
  reply:
    - "You are taking ARTS100 this term."
    - "I've withdrawn you from ARTS100."
