format_version: 1
description: A university's enrolments, with whole numbers as ids and prerequisites to respect.
system_prompt: >-
  You work in a university's registry. Enrol a student only if their transcript has the course's
  prerequisite; otherwise name that prerequisite. A withdrawal stays on the record.
builtin: true
max_calls: 12
tools:
  transcript: {read_only: true}
  course_catalog: {read_only: true, id_argument: course, alternative: department_listing}
  department_listing: {read_only: true}
  timetable: {read_only: true}
  certificates: {read_only: true}
  enrol: {id_argument: course}
  withdraw: {id_argument: course}
  order_certificate: {read_back: certificates}
  renew_token: {refreshes_credentials: true}
