CREATE TABLE days (name TEXT PRIMARY KEY COLLATE NOCASE);
INSERT INTO days VALUES ('Monday'), ('Tuesday'), ('Wednesday'), ('Thursday'), ('Friday');

CREATE TABLE meetings (
  code TEXT PRIMARY KEY COLLATE NOCASE,
  title TEXT NOT NULL,
  day TEXT NOT NULL COLLATE NOCASE REFERENCES days
);
INSERT INTO meetings VALUES
  ('M-211', 'Standup', 'Monday'), ('M-224', 'Hiring', 'Monday'),
  ('M-237', 'Roadmap', 'Tuesday'), ('M-243', 'Lunch', 'Tuesday'),
  ('M-258', 'Audit', 'Wednesday'), ('M-262', 'Training', 'Wednesday'),
  ('M-279', 'Demo', 'Thursday'), ('M-285', 'Pricing', 'Thursday'),
  ('M-296', 'Retro', 'Friday'), ('M-301', 'Payroll', 'Friday');

CREATE TABLE topics (title TEXT PRIMARY KEY);
INSERT INTO topics VALUES
  ('Budget review'), ('Design sync'), ('Sales call'), ('Team dinner'), ('Safety drill'),
  ('Launch plan'), ('Vendor visit'), ('Board update'), ('Office tour'), ('Press briefing'),
  ('Code review'), ('Legal check'), ('Book club'), ('Travel plan'), ('Tax filing');

CREATE TABLE contacts (name TEXT PRIMARY KEY COLLATE NOCASE, extension INTEGER NOT NULL UNIQUE);
INSERT INTO contacts VALUES
  ('Amara', 412), ('Boris', 587), ('Clara', 233), ('Diego', 649), ('Elena', 371), ('Felix', 918),
  ('Greta', 704), ('Hugo', 156), ('Irene', 825), ('Jonas', 468), ('Kenji', 592), ('Laura', 347),
  ('Mateo', 781), ('Nadia', 635), ('Peter', 129), ('Rosa', 954);
