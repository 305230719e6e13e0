CREATE TABLE accounts (
  login TEXT PRIMARY KEY COLLATE NOCASE,
  state TEXT NOT NULL DEFAULT 'active',
  laptop TEXT NOT NULL UNIQUE COLLATE NOCASE,
  wiped INTEGER NOT NULL DEFAULT 0
);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12)
INSERT INTO accounts (login, laptop) SELECT 'u' || char(96 + i) || (200 + 9 * i), 'LT-' || (6100 + 43 * i) FROM n;

CREATE TABLE teams (team TEXT PRIMARY KEY COLLATE NOCASE, approver TEXT);
INSERT INTO teams VALUES
  ('design', NULL), ('support', NULL), ('research', NULL), ('wiki', NULL),
  ('payroll', 'fin-lead'), ('production', 'sre-lead'), ('contracts', 'legal-lead');

CREATE TABLE members (
  login TEXT NOT NULL COLLATE NOCASE REFERENCES accounts,
  team TEXT NOT NULL COLLATE NOCASE REFERENCES teams,
  UNIQUE (login, team)
);
INSERT INTO members SELECT login, team FROM accounts JOIN teams ON teams.rowid = accounts.rowid % 3 + 1;

CREATE TABLE cases (number TEXT PRIMARY KEY, login TEXT NOT NULL COLLATE NOCASE REFERENCES accounts, kind TEXT NOT NULL);
-- Decoys for the read-back. Their ids lie below and above those that new_id() gives.
INSERT INTO cases SELECT 'SEC-' || (rowid % 2 * 8700 + 400 + 23 * rowid), login, 'theft' FROM accounts;
