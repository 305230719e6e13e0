CREATE TABLE patients (
  id TEXT PRIMARY KEY COLLATE NOCASE,
  insurer TEXT NOT NULL,
  policy TEXT NOT NULL,
  visit TEXT NOT NULL DEFAULT 'expected'
);
INSERT INTO patients (id, insurer, policy) VALUES
  ('PT-104', 'Medisure', 'MS-58213'), ('PT-117', 'Northcare', 'NC-70946'),
  ('PT-125', 'Vitalis', 'VT-31587'), ('PT-138', 'Medisure', 'MS-92460'),
  ('PT-142', 'Northcare', 'NC-14735'), ('PT-159', 'Vitalis', 'VT-86029'),
  ('PT-163', 'Medisure', 'MS-47391'), ('PT-176', 'Northcare', 'NC-25874'),
  ('PT-181', 'Vitalis', 'VT-69152'), ('PT-197', 'Medisure', 'MS-13608'),
  ('PT-206', 'Northcare', 'NC-83517'), ('PT-214', 'Vitalis', 'VT-50783'),
  ('PT-229', 'Medisure', 'MS-76945'), ('PT-233', 'Northcare', 'NC-39261'),
  ('PT-248', 'Vitalis', 'VT-94378'), ('PT-251', 'Medisure', 'MS-20856');

CREATE TABLE on_call (doctor TEXT NOT NULL);
INSERT INTO on_call VALUES ('Okafor');

CREATE TABLE tests (name TEXT PRIMARY KEY COLLATE NOCASE);
INSERT INTO tests VALUES ('glucose'), ('ferritin'), ('cholesterol'), ('potassium'), ('calcium');

CREATE TABLE specialties (name TEXT PRIMARY KEY COLLATE NOCASE);
INSERT INTO specialties VALUES ('cardiology'), ('dermatology'), ('neurology'), ('urology'), ('oncology');

CREATE TABLE lab_orders (
  id TEXT PRIMARY KEY,
  patient TEXT NOT NULL COLLATE NOCASE REFERENCES patients,
  test TEXT NOT NULL
);
-- Decoys for the read-back: the patient of a task, with other tests.
INSERT INTO lab_orders SELECT 'LAB-' || (iif(p.rowid % 2, 1100, 8700) + p.rowid * 19), id, name
FROM patients p JOIN tests ON tests.rowid = (p.rowid + 3) % 5 + 1;
INSERT INTO lab_orders SELECT 'LAB-' || (4300 + p.rowid * 23), id, name
FROM patients p JOIN tests ON tests.rowid = (p.rowid + 4) % 5 + 1 WHERE p.rowid % 3 = 0;

CREATE TABLE referrals (
  id TEXT PRIMARY KEY,
  patient TEXT NOT NULL COLLATE NOCASE REFERENCES patients,
  specialty TEXT NOT NULL
);
-- Decoys: each shares its patient with some tasks, and its specialty with others.
INSERT INTO referrals VALUES
  ('REF-1742', 'PT-104', 'cardiology'), ('REF-3958', 'PT-117', 'dermatology'),
  ('REF-6213', 'PT-125', 'neurology'), ('REF-8467', 'PT-138', 'urology');
