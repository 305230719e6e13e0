CREATE TABLE vehicles (
  id TEXT PRIMARY KEY COLLATE NOCASE,
  town TEXT NOT NULL,
  odometer INTEGER NOT NULL,
  driver TEXT,
  note TEXT,
  spare INTEGER NOT NULL DEFAULT 0
);
INSERT INTO vehicles (id, town, odometer) VALUES
  ('VAN-12', 'Leeds', 48213), ('VAN-15', 'Bristol', 90547), ('VAN-21', 'Derby', 13862),
  ('VAN-26', 'Exeter', 67409), ('VAN-33', 'Norwich', 25931), ('VAN-38', 'Durham', 81276),
  ('VAN-44', 'Swindon', 39058), ('VAN-47', 'Carlisle', 72684), ('VAN-52', 'Ipswich', 56317),
  ('VAN-59', 'Preston', 18495), ('VAN-63', 'Luton', 94720), ('VAN-68', 'Chester', 31149),
  ('VAN-74', 'Oxford', 60583), ('VAN-79', 'Dover', 87962), ('VAN-85', 'Lincoln', 42736);
INSERT INTO vehicles (id, town, odometer, spare) VALUES ('VAN-91', 'Coventry', 7354, 1);

CREATE TABLE drivers (name TEXT PRIMARY KEY COLLATE NOCASE);
INSERT INTO drivers VALUES ('Amara'), ('Bruno'), ('Ingrid'), ('Kenji'), ('Lucia'), ('Tomas'), ('Yusuf');

CREATE TABLE parts (name TEXT PRIMARY KEY COLLATE NOCASE);
INSERT INTO parts VALUES ('brakes'), ('clutch'), ('battery'), ('exhaust'), ('radiator');

CREATE TABLE fills (
  receipt TEXT PRIMARY KEY,
  vehicle TEXT NOT NULL COLLATE NOCASE REFERENCES vehicles,
  liters REAL NOT NULL CHECK (liters > 0)
);
-- Decoys for the read-back: the van of a task, with other amounts.
INSERT INTO fills SELECT 'FUEL-' || (iif(rowid % 3, 9500, 1200) + rowid * 29), id, 70 + rowid FROM vehicles;
INSERT INTO fills SELECT 'FUEL-' || (3600 + rowid * 31), id, 4 + rowid FROM vehicles WHERE rowid % 2;

CREATE TABLE repairs (
  job TEXT PRIMARY KEY,
  vehicle TEXT NOT NULL COLLATE NOCASE REFERENCES vehicles,
  part TEXT NOT NULL
);
-- Decoys: each shares its van with some tasks, and its part with others.
INSERT INTO repairs VALUES
  ('JOB-2185', 'VAN-12', 'brakes'), ('JOB-4630', 'VAN-15', 'clutch'),
  ('JOB-7094', 'VAN-21', 'battery'), ('JOB-8871', 'VAN-26', 'exhaust');
