"""Holds a job still in the middle of its work, so that a kill lands there however short the job is.

A trigger makes the job wait at a chosen one of its steps: the end of a transaction, not yet committed, or a
report of progress. If it has fewer steps than that, it waits just before it would be marked done.
"""

import psycopg
from django.db import connection

from tests.support.harness import wait_until

INSTALL = """
CREATE SEQUENCE steps;  -- sequences, since they ignore transactions
CREATE SEQUENCE caught;
CREATE SEQUENCE held;
CREATE TABLE trap (kind text, step int);
CREATE FUNCTION spring() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    chosen int := (SELECT step FROM trap WHERE kind = OLD.kind);
    ending bool := TG_OP = 'DELETE' OR NEW.state <> 'running';
    -- The worker's own heartbeat is no step, and is alone in its transaction.
    stepping bool := NEW.progress <> OLD.progress
        OR NEW.lease_ends <> OLD.lease_ends AND statement_timestamp() <> transaction_timestamp();
BEGIN
    IF chosen IS NOT NULL AND (ending OR stepping) THEN
        IF ending OR nextval('steps') >= chosen THEN
            -- Only the first: another lane or worker may have a job of this kind, and will not be killed.
            IF nextval('caught') = 1 THEN
                PERFORM setval('held', OLD.id), pg_advisory_xact_lock_shared(0, 0);
                RAISE 'Its process is dead, so this must not be committed.';
            END IF;
        END IF;
    END IF;
    RETURN coalesce(NEW, OLD);
END $$;
CREATE TRIGGER trap BEFORE UPDATE OR DELETE ON jobs_job
FOR EACH ROW WHEN (OLD.state = 'running') EXECUTE FUNCTION spring();
"""
# Annotators wait for advisory locks too, but only the trap's key is two numbers.
WAITING = """
SELECT DISTINCT last_value FROM held, pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND NOT granted
"""


def install() -> None:
    with connection.cursor() as cursor:
        cursor.execute(INSTALL)


class Trap:
    def __init__(self, url: str, kind: str, step: int) -> None:
        self._holder = psycopg.connect(url, autocommit=True)
        self._holder.execute("SELECT pg_advisory_lock(0, 0)")
        self._holder.execute("SELECT setval('steps', 1, false), setval('caught', 1, false)")
        self._holder.execute("INSERT INTO trap VALUES (%s, %s)", [kind, step])

    def wait_until_sprung(self) -> None:
        held = wait_until(
            lambda: self._holder.execute(WAITING).fetchone(), "the job to get that far", every=0.2
        )
        self.job_id: int = held[0]
        self._holder.execute("DELETE FROM trap")

    def close(self) -> None:
        self._holder.close()
