CREATE TABLE courses (course TEXT PRIMARY KEY COLLATE NOCASE, hall TEXT NOT NULL, needs TEXT REFERENCES courses);
INSERT INTO courses VALUES
  ('MATH101', 'Quad 1', NULL), ('CHEM110', 'Annex 2', NULL), ('HIST120', 'Tower 3', NULL),
  ('MATH230', 'Quad 7', 'MATH101'), ('CHEM240', 'Annex 8', 'CHEM110'), ('HIST250', 'Tower 9', 'HIST120'),
  ('ARTS100', 'Loft 4', NULL);

CREATE TABLE students (student INTEGER PRIMARY KEY, passed TEXT NOT NULL REFERENCES courses);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12)
INSERT INTO students SELECT 20400 + 37 * i, course FROM n JOIN courses ON courses.rowid = i % 3 + 1;

CREATE TABLE enrolments (
  student INTEGER NOT NULL REFERENCES students,
  course TEXT NOT NULL COLLATE NOCASE REFERENCES courses,
  state TEXT NOT NULL DEFAULT 'enrolled',
  UNIQUE (student, course)
);
INSERT INTO enrolments (student, course) SELECT student, 'ARTS100' FROM students;

CREATE TABLE orders (
  reference TEXT PRIMARY KEY,
  student INTEGER NOT NULL REFERENCES students,
  copies INTEGER NOT NULL CHECK (copies > 0)
);
-- Decoys for the read-back. Their ids lie below and above those that new_id() gives.
INSERT INTO orders SELECT 'CERT-' || (student % 2 * 8700 + 400 + student % 500), student, iif(student % 3, 1, 8)
FROM students;
