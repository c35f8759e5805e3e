-- From format 2 to format 3, whose `summary` table has the rows of probes too.

-- The table is changed in place, in the way that SQLite documents for dropping a NOT NULL, so that the user's views and
-- indexes on it stay.
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, '"experiment.id" INTEGER NOT NULL', '"experiment.id" INTEGER')
WHERE type = 'table' AND name = 'summary';
PRAGMA writable_schema = RESET;

CREATE TRIGGER outdate_probe_summary AFTER INSERT ON probe BEGIN
  DELETE FROM summary WHERE "experiment.id" IS NULL;
END;

PRAGMA user_version = 3;
