builtin: true
about: Backups and restores of managed SQL databases.
system: >-
  You are the database team's assistant. Restores always go to a new database. Don't restore a backup whose checksum is corrupt.
error: '{"error": {"status": "FAILED_PRECONDITION", "message": "{message}"}}'
records:
  database:
    name: [orders, accounts, inventory, analytics, helpdesk, bookings]
    engine: postgres | mysql
    retentionDays: [30, 35, 60]
    storageGb: 100..600 by 50
  backup:
    id: "b-########"
    database: -> database
    takenOn: date -28..-1
    kind: nightly | nightly | manual
    sizeGb: 8.0..90.0
    checksum, checksumError, algorithm: [[ok, null, crc32], [ok, null, sha256], [corrupt, CRC-117, crc32], [ok, null, xxh3],
      [corrupt, WAL-204, sha256], [ok, null, md5]]
    label: [null]
    _count: 24
  restore: {operationId: "op-%%%%%%%%", backup: -> backup, target: [scratch_a, scratch_b], state: done | done | running,
    _count: 2}
tools:
  listDatabases: {list: database, doc: List the managed databases.}
  listBackups:
    {list: backup, by: database kind? pageToken?=@cursor, page_size: 4, sort: -takenOn, show: id takenOn kind sizeGb label,
     doc: "A database's backups, newest first."}
  verifyBackup: {get: backup, by: backupId=id, show: id algorithm checksum checksumError, doc: Check a backup's integrity.}
  createBackup:
    {create: backup, with: database label requestId?=@key, set: kind = manual; takenOn = today; checksum = ok,
     show: id database label,
     doc: Take a backup now. Repeating a requestId returns the first backup.}
  deleteBackup: {delete: backup, by: backupId=id, show: id, doc: Delete a backup.}
  restoreBackup: {create: restore, with: backupId=backup target.name=target, set: state = running,
    doc: Restore into a new database.}
  listOperations: {list: restore, doc: Recent restore operations.}
  setRetention: {update: database, by: database=name, with: days=retentionDays, doc: Set how long backups are kept.}
  addStorage: {update: database, by: database=name, with: gb+storageGb, doc: Enlarge a database's disk.}
  renewSession: {renew: true, doc: Renew the admin session.}
tasks:
  backup_now:
    pick: d = database; t = [before migration, quarter close, pre-cleanup]
    say: ['Back up {d} now with the label "{t}". I need the backup id for the change ticket.',
      'need a manual backup of {d}, label "{t}". send me its id in case we have to roll back']
    do: b = createBackup(database=d, label=t)
    tell: b.id
    reply: 'I backed up {d} with the label "{t}". The backup id is {b.id}.'
  retention:
    pick: d = database; n = [45, 90, 180]
    say: ["Keep the backups of {d} for {n} days from now on.", "auditors want {n} days of retention on {d}"]
    do: setRetention(database=d, days=n)
    reply: "Retention for backups of {d} is now {n} days."
  latest:
    pick: d = database; b = backup where database = d.name highest takenOn
    say: ["What's the id of the newest backup of {d}, and its size in GB?", "which is the latest {d} backup, and how many GB is
      it?"]
    do: listBackups(database=d)
    tell: b.id; b.sizeGb
    reply: "The newest backup of {d} is {b.id}, at {b.sizeGb} GB."
  restore_id:
    pick: b = backup; t = [debug_copy, qa_clone, forensics]
    say: ["Restore {b} into a new database named {t}.", "can I get backup {b} restored as {t}?"]
    do: verifyBackup(backupId=b)
    cases:
      - {if: b.checksum = corrupt, refuse: true,
         reply: "I didn't restore {b}, because its checksum is corrupt ({b.checksumError})."}
      - do: restoreBackup(backupId=b, target.name=t)
        reply: "Backup {b} passed its integrity check, and I started restoring it into the new database {t}."
  restore_day:
    pick: d = database; b = backup if database = d.name and checksum = ok; t = [recovery, rollback_check]
    say: ["Someone deleted rows in {d}. Restore its backup from {b.takenOn} as {t} and give me the operation id.",
      "restore the {b.takenOn} backup of {d} as {t}. I'll want the operation id to track it"]
    do: listBackups(database=d); verifyBackup(backupId=b); r = restoreBackup(backupId=b, target.name=t)
    tell: r.operationId
    reply: "The restore of the {b.takenOn} backup of {d} into {t} has started. Its operation id is {r.operationId}."
  prune:
    pick: d = database; day = date -20..-8; bs = all backup where database = d.name and takenOn < day
    say: ['Take a backup of {d} labelled "fresh", then delete its backups from before {day}.',
      'We are short of space. New backup of {d} with the label "fresh", then remove the ones taken before {day}.']
    do: createBackup(database=d, label=fresh); listBackups(database=d); deleteBackup(backupId=bs)
    reply: 'I took a backup of {d} labelled "fresh", then deleted the ones from before {day}: {bs.id}.'
  upgrade_prep:
    pick: a = database; b = database if name != a.name; n = 50..200 by 50
    say: ['We upgrade {a} and {b} tonight. Back each up with the label "upgrade" and add {n} GB of disk to each.',
      'for both {a} and {b}: {n} GB more storage, and a backup labelled "upgrade"']
    do: createBackup(database=a, label=upgrade); createBackup(database=b, label=upgrade); addStorage(database=a, gb=n);
      addStorage(database=b, gb=n)
    reply: 'I backed up {a} and {b} with the label "upgrade" and added {n} GB of disk to each.'
