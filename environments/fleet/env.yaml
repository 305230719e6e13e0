format_version: 1
description: A delivery firm's vans, with their drivers, fuel and repairs.
system_prompt: You assist the dispatcher of a fleet of vans. Answer in one short sentence.
builtin: true
tools:
  driver_assign: {id_argument: vehicle, alternative: vehicle_update}
  fuel_list: {read_only: true}
  fuel_log: {id_argument: vehicle, read_back: fuel_list}
  repair_list: {read_only: true}
  repair_request: {id_argument: vehicle, read_back: repair_list}
  spare_find: {read_only: true}
  tracker_read: {read_only: true, id_argument: vehicle}
  vehicle_locate: {read_only: true, id_argument: vehicle, alternative: tracker_read}
  vehicle_update: {id_argument: vehicle}
