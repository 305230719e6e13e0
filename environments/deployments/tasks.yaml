- name: build
  query: >
    SELECT services.name AS service, branches.name AS branch
    FROM services JOIN branches ON branches.rowid = services.rowid % 5 + 1
  instruction:
    - Start a build of the service "{service}" from branch "{branch}" and tell me the build id.
    - Build service "{service}" on the branch "{branch}". Which build id is that?
  plan:
    - {tool: start_build, arguments: {service: "{service}", branch: "{branch}"}}
  answer: "{result.build_id}"
  reply: I started a build of {service} from branch {branch}, with build id {result.build_id}.
  check: SELECT 1 FROM builds WHERE service = :service AND branch = :branch

- name: version
  query: SELECT name, version FROM services
  instruction:
    - Which version is the service "{name}" running?
    - Tell me the current version of service "{name}".
  plan:
    - {tool: service_version, arguments: {service: "{name}"}}
  answer: "{version}"
  reply: The {name} service is running version {version}.

- name: scale
  query: SELECT name, 4 + rowid % 6 AS replicas FROM services WHERE rowid <= 14
  instruction:
    - Scale the service "{name}" to {replicas} replicas.
    - Traffic is up. Run {replicas} replicas of service "{name}".
  plan:
    - {tool: scale_service, arguments: {service: "{name}", replicas: "{replicas}"}}
  reply: Scaled {name} to {replicas} replicas.
  check: SELECT 1 FROM services WHERE name = :name AND replicas = :replicas

- name: merged
  query: >
    SELECT services.name AS service, branches.name AS branch
    FROM services JOIN branches ON branches.rowid = (services.rowid + 2) % 5 + 1 WHERE services.rowid > 7
  instruction: A fix was merged to branch "{branch}" of service "{service}". Start a build and report its id.
  plan:
    - {tool: start_build, arguments: {service: "{service}", branch: "{branch}"}}
  answer: "{result.build_id}"
  reply: A build of {service} has started from branch {branch}, and its id is {result.build_id}.

- name: scale-and-version
  query: SELECT name, version, 10 + rowid AS replicas FROM services WHERE rowid <= 5
  instruction: Scale service "{name}" to {replicas} replicas and get its version.
  plan:
    - {tool: scale_service, arguments: {service: "{name}", replicas: "{replicas}"}}
    - {tool: service_version, arguments: {service: "{name}"}}
  answer: "{version}"
  reply: I scaled {name} to {replicas} replicas, and it is running version {version}.
