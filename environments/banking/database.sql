CREATE TABLE accounts (
  number TEXT PRIMARY KEY COLLATE NOCASE,
  balance REAL NOT NULL CHECK (balance >= 0)
);
INSERT INTO accounts VALUES
  ('AC-11', 1250.5), ('AC-14', 873), ('AC-19', 4410.25), ('AC-23', 392.75), ('AC-27', 2088),
  ('AC-32', 615.4), ('AC-36', 7302), ('AC-41', 958.1), ('AC-45', 3174.6), ('AC-48', 541),
  ('AC-53', 1896.3), ('AC-57', 764.85), ('AC-62', 5023), ('AC-66', 429.9), ('AC-71', 2637.45),
  ('AC-78', 1109);

CREATE TABLE cards (
  id TEXT PRIMARY KEY COLLATE NOCASE,
  account TEXT NOT NULL REFERENCES accounts,
  frozen INTEGER NOT NULL DEFAULT 0
);
INSERT INTO cards (id, account) SELECT 'CARD-' || (300 + rowid * 37), number FROM accounts;

CREATE TABLE payees (name TEXT PRIMARY KEY);
INSERT INTO payees VALUES ('Waterworks'), ('Gridpower'), ('Telenet'), ('Citygas'), ('Homecover');

CREATE TABLE payments (
  reference TEXT PRIMARY KEY,
  account TEXT NOT NULL COLLATE NOCASE REFERENCES accounts,
  payee TEXT NOT NULL,
  amount REAL NOT NULL CHECK (amount > 0)
);
INSERT INTO payments SELECT 'PAY-' || (500 + rowid * 13), number, 'Rentco', 700 + rowid
FROM accounts WHERE rowid % 2;
-- Decoys for the read-back: the payee of a task, with another amount.
INSERT INTO payments SELECT 'PAY-' || (iif(a.rowid % 4, 9100, 200) + a.rowid * 17), number, name, 160 + a.rowid * 3
FROM accounts a JOIN payees ON payees.rowid = a.rowid % 5 + 1;
