format_version: 1
description: Running services, their replicas and their builds.
system_prompt: You operate a team's services. Report results in one line.
builtin: true
ignore_columns: [builds.started_at]
tools:
  start_build: {id_argument: service, read_back: list_builds}
  list_builds: {read_only: true}
  refresh_token: {refreshes_credentials: true}
  service_version: {read_only: true, id_argument: service, alternative: inspect_manifest}
  inspect_manifest: {read_only: true}
  scale_service: {id_argument: service}
