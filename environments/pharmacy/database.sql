CREATE TABLE drugs (
  drug TEXT PRIMARY KEY COLLATE NOCASE,
  packs INTEGER NOT NULL CHECK (packs >= 0),
  on_order INTEGER NOT NULL DEFAULT 0
);
INSERT INTO drugs (drug, packs) VALUES
  ('amoxicillin', 41), ('ibuprofen', 87), ('metformin', 33), ('lisinopril', 58), ('cetirizine', 76),
  ('naproxen', 24);

CREATE TABLE patients (patient TEXT PRIMARY KEY COLLATE NOCASE, allergy TEXT REFERENCES drugs);
CREATE TABLE prescriptions (
  rx TEXT PRIMARY KEY COLLATE NOCASE,
  patient TEXT NOT NULL REFERENCES patients,
  drug TEXT NOT NULL REFERENCES drugs,
  refills INTEGER NOT NULL CHECK (refills >= 0)
);
CREATE TEMP TABLE seed AS
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 24)
SELECT i, 'PT-' || (500 + 13 * i) AS patient, drug FROM n JOIN drugs ON drugs.rowid = i % 6 + 1;
INSERT INTO patients SELECT patient, CASE WHEN i > 16 THEN drug END FROM seed;
INSERT INTO prescriptions SELECT 'RX-' || (7000 + 31 * i), patient, drug, 2 + i % 7 FROM seed;

CREATE TABLE dispensed (label TEXT PRIMARY KEY, rx TEXT NOT NULL COLLATE NOCASE REFERENCES prescriptions);
CREATE TABLE messages (
  message TEXT PRIMARY KEY,
  patient TEXT NOT NULL COLLATE NOCASE REFERENCES patients,
  notice TEXT NOT NULL
);
-- Decoys for the read-backs: a second prescription, filled today, and an earlier message.
INSERT INTO prescriptions SELECT 'RX-' || (8000 + 31 * i), patient, drugs.drug, 1
FROM seed JOIN drugs ON drugs.rowid = (i + 2) % 6 + 1 WHERE i <= 16;
INSERT INTO dispensed SELECT 'LB-' || (rowid % 2 * 8700 + 400 + 13 * rowid), rx FROM prescriptions WHERE rowid > 24;
INSERT INTO messages SELECT 'SMS-' || (i % 2 * 8700 + 400 + 17 * i), patient, iif(i <= 10, 'delayed', 'reminder')
FROM seed;
