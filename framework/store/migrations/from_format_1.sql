-- From format 1 to format 2.

ALTER TABLE point ADD COLUMN key TEXT NOT NULL DEFAULT '';
ALTER TABLE point ADD COLUMN written TEXT NOT NULL DEFAULT '{}';
-- In format 1 an experiment's variant fixed its points, so there a position stands for the parameters.
UPDATE point SET key = 'position ' || position;
CREATE UNIQUE INDEX point_by_key ON point (experiment, key);

ALTER TABLE measurement ADD COLUMN shared_cpu_ns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE measurement ADD COLUMN growth REAL NOT NULL DEFAULT 1;
ALTER TABLE measurement ADD COLUMN is_plugin INTEGER NOT NULL DEFAULT 0;
ALTER TABLE measurement ADD COLUMN other_cpus TEXT NOT NULL DEFAULT '';

-- `role` is now the name of any arm. The table is changed in place, in the way that SQLite documents for dropping a
-- CHECK, so that the user's indexes, triggers and columns on it stay.
ALTER TABLE series ADD COLUMN segments INTEGER NOT NULL DEFAULT 1;
UPDATE series SET segments = 1;
PRAGMA writable_schema = ON;
UPDATE sqlite_schema
SET sql = replace(replace(sql, ' CHECK (role IN (''measured'', ''baseline'', ''idle''))', ''),
                  'segments INTEGER NOT NULL DEFAULT 1', 'segments INTEGER NOT NULL')
WHERE type = 'table' AND name = 'series';
PRAGMA writable_schema = RESET;

CREATE TABLE answer (
  uid TEXT PRIMARY KEY,
  machine INTEGER NOT NULL REFERENCES machine,
  started TEXT NOT NULL,
  study TEXT NOT NULL,
  subject TEXT NOT NULL,
  document TEXT NOT NULL
);

CREATE TABLE summary ("experiment.id" INTEGER NOT NULL REFERENCES experiment);
CREATE INDEX summary_by_experiment ON summary ("experiment.id");
CREATE TRIGGER outdate_summary AFTER INSERT ON measurement BEGIN
  DELETE FROM summary WHERE "experiment.id" = (SELECT experiment FROM point WHERE id = new.point);
END;

PRAGMA user_version = 2;
