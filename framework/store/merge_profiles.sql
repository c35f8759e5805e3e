-- Follows merge.sql, if `other` has profiles. They are matched by their uid.

CREATE TEMP TABLE fresh_profiles AS SELECT id AS old, uid FROM other.profile
WHERE uid NOT IN (SELECT uid FROM main.profile);

INSERT INTO main.profile (uid, machine, name, variant, started, document)
SELECT p.uid, m.id, p.name, variant, started, document
FROM other.profile p JOIN fresh_profiles ON old = p.id
JOIN other.machine o ON o.id = p.machine JOIN main.machine m ON m.name = o.name ORDER BY p.id;

INSERT INTO main.region_sample
SELECT p.id, position, s.name, thread, start_ns, ns, cpu_ns, counts
FROM fresh_profiles JOIN main.profile p USING (uid) CROSS JOIN other.region_sample s ON s.profile = old;

DROP TABLE fresh_profiles;
