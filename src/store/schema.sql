-- lodd's tables and functions in PostgreSQL. See shared.h, and PG_FORMAT in pg_link.h.
--
-- Each write is one call, so no lock waits for a daemon. Scenes are locked in order of name, and
-- `state` last. Holding that until the commit gives writes their positions in the order that they
-- become visible.

CREATE SCHEMA IF NOT EXISTS lodd;

CREATE TABLE lodd.state (
    format bigint NOT NULL,
    position bigint NOT NULL,
    bound bigint NOT NULL -- no scene has had a revision above this
);
INSERT INTO lodd.state VALUES (1, 0, 0);

-- Its row says that no write can have been lost since it was made. A crash empties the table, a
-- standby or a base backup never has the row, and in a restored dump `maker` is not its xmin.
CREATE UNLOGGED TABLE lodd.unbroken (maker xid NOT NULL);

CREATE TABLE lodd.daemons (
    number bigint PRIMARY KEY,
    session bigint NOT NULL, -- its connection holds the advisory lock with this key
    pid integer NOT NULL,
    address inet,
    expires timestamptz NOT NULL,
    plugins text NOT NULL,
    profile text NOT NULL
);

-- A dropped scene keeps its row for a while, with log 0.
CREATE TABLE lodd.scenes (
    name bytea PRIMARY KEY,
    position bigint NOT NULL DEFAULT 0,
    snapshot bigint NOT NULL DEFAULT 0,
    snapshot_rows bigint NOT NULL DEFAULT 0,
    snapshot_size bigint NOT NULL DEFAULT 0,
    snapshot_roots bigint NOT NULL DEFAULT 0,
    log bigint NOT NULL DEFAULT 0,
    first bigint NOT NULL DEFAULT 0,
    next bigint NOT NULL DEFAULT 0,
    log_size bigint NOT NULL DEFAULT 0,
    tip bigint NOT NULL DEFAULT 0,
    revision bigint NOT NULL DEFAULT 0,
    changed timestamptz NOT NULL DEFAULT now(),
    compacting_until timestamptz NOT NULL DEFAULT '-infinity',
    turns bigint[] NOT NULL DEFAULT '{}', -- the sessions that have lost a race, first come first
    turn_began timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 30);

-- Of logs and of snapshots.
CREATE TABLE lodd.rows (
    log bigint,
    number bigint,
    parent bigint NOT NULL,
    id bigint NOT NULL,
    revision bigint NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (log, number)
);
ALTER TABLE lodd.rows ALTER body SET STORAGE EXTERNAL;

-- The rows of `log` before `next` are deleted when they are due, so that readers can finish first.
CREATE TABLE lodd.garbage (
    log bigint,
    next bigint DEFAULT 1::bigint << 62,
    due timestamptz NOT NULL DEFAULT now() + interval '30 seconds',
    PRIMARY KEY (log, next)
);

CREATE TABLE lodd.receipts (
    low bigint,
    high bigint,
    revision bigint NOT NULL,
    expires timestamptz NOT NULL DEFAULT now() + interval '10 minutes',
    PRIMARY KEY (low, high)
);
CREATE INDEX ON lodd.receipts (expires);

CREATE FUNCTION lodd.new_id() RETURNS bigint LANGUAGE sql
RETURN (random() * 2 ^ 62)::bigint + 1;

CREATE FUNCTION lodd.is_connected(session bigint) RETURNS boolean LANGUAGE sql
RETURN NOT pg_try_advisory_xact_lock_shared(session);

-- Each daemon has its timeout in force as this setting.
CREATE FUNCTION lodd.timeout() RETURNS interval LANGUAGE sql STABLE
RETURN current_setting('statement_timeout')::interval;

-- As pg_notice.c reads it.
CREATE FUNCTION lodd.describe(s lodd.scenes) RETURNS text LANGUAGE sql STABLE
RETURN concat_ws(' ', s.position, s.snapshot, s.snapshot_rows, s.log, s.first, s.next, s.tip,
                 s.revision, s.snapshot_size + s.log_size, coalesce(s.turns[1], 0),
                 encode(s.name, 'hex'));

-- A statement that was delayed on its way must not take effect after its daemon has moved on.
CREATE FUNCTION lodd.admit(me bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM lodd.daemons WHERE session = me) THEN
        RAISE 'this daemon was taken for dead';
    END IF;
END $$;

CREATE FUNCTION lodd.lock(scene bytea) RETURNS lodd.scenes LANGUAGE plpgsql AS $$
DECLARE
    s lodd.scenes;
BEGIN
    SELECT * INTO s FROM lodd.scenes WHERE name = scene FOR UPDATE;
    IF NOT FOUND THEN
        INSERT INTO lodd.scenes (name) VALUES (scene)
        ON CONFLICT (name) DO UPDATE SET changed = now() RETURNING * INTO s;
    END IF;
    RETURN s;
END $$;

-- Writes a locked scene back, and tells every daemon.
CREATE FUNCTION lodd.announce(s lodd.scenes, last_row text DEFAULT '') RETURNS lodd.scenes
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE lodd.state SET position = position + 1, bound = greatest(bound, s.revision)
    RETURNING position INTO s.position;
    UPDATE lodd.scenes
    SET (position, snapshot, snapshot_rows, snapshot_size, snapshot_roots, log, first, next,
         log_size, tip, revision, changed, compacting_until, turns, turn_began) =
        (s.position, s.snapshot, s.snapshot_rows, s.snapshot_size, s.snapshot_roots, s.log, s.first,
         s.next, s.log_size, s.tip, s.revision, now(), s.compacting_until, s.turns, s.turn_began)
    WHERE name = s.name;
    PERFORM pg_notify('lodd', lodd.describe(s) || last_row);
    RETURN s;
END $$;

-- Has every daemon read the list of daemons again.
CREATE FUNCTION lodd.announce_daemons() RETURNS void LANGUAGE sql AS $$
    UPDATE lodd.state SET position = position + 1;
    SELECT pg_notify('lodd', '');
$$;

-- Adds a row to a locked scene's log. A short one goes with the notification.
CREATE FUNCTION lodd.extend(s lodd.scenes, revision bigint, body bytea) RETURNS lodd.scenes
LANGUAGE plpgsql AS $$
DECLARE
    parent bigint := s.tip;
BEGIN
    s.tip := lodd.new_id();
    INSERT INTO lodd.rows VALUES (s.log, s.next, parent, s.tip, revision, body);
    s.next := s.next + 1;
    s.log_size := s.log_size + length(body) + 100;
    s.revision := revision;
    RETURN lodd.announce(s, CASE WHEN length(body) > 3500 THEN ''
                                 ELSE concat(' ', parent, ' ', encode(body, 'hex')) END);
END $$;

-- Each write gives a store_verdict, a revision for STORE_REPEATED, and where the scene stands.
CREATE TYPE lodd.outcome AS (verdict bigint, revision bigint, head text);

CREATE FUNCTION lodd.append(me bigint, scene bytea, expected bigint, new_revision bigint,
                            roots bigint, body bytea, key_low bigint, key_high bigint)
RETURNS lodd.outcome LANGUAGE plpgsql AS $$
DECLARE
    s lodd.scenes := lodd.lock(scene);
    turns_were bigint[] := s.turns;
    verdict bigint := 0;
    repeated bigint;
BEGIN
    PERFORM lodd.admit(me);
    WHILE s.turns[1] <> me
          AND (s.turn_began + lodd.timeout() < now() OR NOT lodd.is_connected(s.turns[1])) LOOP
        s.turns := s.turns[2:];
        s.turn_began := now();
    END LOOP;
    IF s.tip <> expected OR s.turns[1] <> me OR (body <> '' AND new_revision <= s.revision) THEN
        IF s.turns = '{}' THEN
            s.turn_began := now();
        END IF;
        IF NOT me = ANY (s.turns) THEN
            s.turns := s.turns || me;
        END IF;
        UPDATE lodd.scenes SET turns = s.turns, turn_began = s.turn_began WHERE name = scene;
        RETURN (3::bigint, 0::bigint, lodd.describe(s));
    END IF;
    s.turns := s.turns[2:];
    s.turn_began := now();

    IF key_low <> 0 OR key_high <> 0 THEN
        SELECT revision INTO repeated FROM lodd.receipts WHERE low = key_low AND high = key_high;
        IF FOUND THEN
            verdict := 2;
        ELSIF new_revision <> 0 THEN
            INSERT INTO lodd.receipts VALUES (key_low, key_high, new_revision);
        END IF;
    END IF;
    IF verdict = 0 AND body <> '' THEN
        IF s.log = 0 THEN
            s.log := lodd.new_id();
        END IF;
        -- The snapshot counts for less once the scene has fewer roots.
        IF s.compacting_until < now() AND s.log_size + length(body) + s.snapshot_size >
           2 * s.snapshot_size * least(1, (roots + 1.0) / (s.snapshot_roots + 1)) + 262144 THEN
            s.compacting_until := now() + interval '1 minute';
            verdict := 1;
        END IF;
        s := lodd.extend(s, new_revision, body);
    ELSIF s.turns <> turns_were THEN
        s := lodd.announce(s);
    END IF;
    RETURN (verdict, coalesce(repeated, 0), lodd.describe(s));
END $$;

-- A snapshot that no scene has taken within an hour is garbage.
CREATE FUNCTION lodd.upload(snapshot bigint, number bigint, body bytea) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    IF snapshot = 0 THEN
        snapshot := lodd.new_id();
        INSERT INTO lodd.garbage (log, due) VALUES (snapshot, now() + interval '1 hour');
    END IF;
    INSERT INTO lodd.rows VALUES (snapshot, number, 0, 0, 0, body);
    RETURN snapshot;
END $$;

-- A crash may have taken some of its rows.
CREATE FUNCTION lodd.is_whole(snapshot bigint, row_count bigint) RETURNS boolean LANGUAGE sql
RETURN EXISTS (SELECT FROM lodd.garbage WHERE log = snapshot AND due > now() + interval '1 minute')
       AND row_count = (SELECT count(*) FROM lodd.rows WHERE log = snapshot);

CREATE FUNCTION lodd.take_snapshot(s lodd.scenes, snapshot bigint, row_count bigint, roots bigint)
RETURNS lodd.scenes LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM lodd.garbage WHERE log = snapshot;
    INSERT INTO lodd.garbage (log) SELECT s.snapshot WHERE s.snapshot <> 0;
    s.snapshot := snapshot;
    s.snapshot_rows := row_count;
    s.snapshot_roots := roots;
    s.snapshot_size := (SELECT coalesce(sum(length(body)), 0) FROM lodd.rows WHERE log = snapshot);
    s.compacting_until := '-infinity';
    RETURN s;
END $$;

-- Leaves a locked scene dropped, as yet unannounced. Its rows stay if another name takes them.
CREATE FUNCTION lodd.vacate(s lodd.scenes, discards boolean) RETURNS lodd.scenes
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO lodd.garbage (log)
    SELECT id FROM unnest(ARRAY[s.log, s.snapshot]) id WHERE discards AND id <> 0;
    SELECT 0, 0, 0, 0, 0, 0, 0, 0, 0, '{}'
    INTO s.snapshot, s.snapshot_rows, s.snapshot_size, s.snapshot_roots, s.log, s.first, s.next,
         s.log_size, s.tip, s.turns;
    RETURN s;
END $$;

CREATE TYPE lodd.replacement AS (name bytea, source bytea, snapshot bigint, row_count bigint,
                                 roots bigint, revision bigint);

-- Gives an outcome for each, or a single one if nothing is done.
CREATE FUNCTION lodd.replace(me bigint, replacements text, key_low bigint, key_high bigint)
RETURNS SETOF lodd.outcome LANGUAGE plpgsql AS $$
DECLARE
    wanted lodd.replacement[] :=
        ARRAY(SELECT r FROM json_populate_recordset(NULL::lodd.replacement, replacements::json) r);
    r lodd.replacement;
    s lodd.scenes;
    source lodd.scenes;
    scene bytea;
    fresh bigint;
BEGIN
    PERFORM lodd.admit(me);
    FOR scene IN SELECT w.name FROM unnest(wanted) w
                 UNION SELECT w.source FROM unnest(wanted) w WHERE w.source <> '' ORDER BY 1 LOOP
        s := lodd.lock(scene);
    END LOOP;
    SELECT revision INTO fresh FROM lodd.receipts WHERE low = key_low AND high = key_high;
    IF FOUND THEN
        RETURN NEXT (2::bigint, fresh, lodd.describe(s));
        RETURN;
    END IF;
    FOREACH r IN ARRAY wanted LOOP
        IF NOT (CASE WHEN r.snapshot <> 0 THEN lodd.is_whole(r.snapshot, r.row_count)
                     ELSE (lodd.lock(coalesce(nullif(r.source, ''), r.name))).log <> 0 END) THEN
            RETURN NEXT (4::bigint, 0::bigint, lodd.describe(s));
            RETURN;
        END IF;
    END LOOP;

    FOREACH r IN ARRAY wanted LOOP
        s := lodd.vacate(lodd.lock(r.name), true);
        SELECT greatest(bound + 1, r.revision) INTO fresh FROM lodd.state;
        IF r.source <> '' THEN
            source := lodd.lock(r.source);
            PERFORM lodd.announce(lodd.vacate(source, false));
            source.name := r.name;
            source.turns := '{}';
            source.compacting_until := '-infinity';
            s := lodd.extend(source, fresh, '');
        ELSIF r.snapshot <> 0 THEN
            s := lodd.take_snapshot(s, r.snapshot, r.row_count, r.roots);
            s.log := lodd.new_id();
            s := lodd.extend(s, fresh, '');
        ELSE
            s := lodd.announce(s);
        END IF;
        RETURN NEXT (0::bigint, 0::bigint, lodd.describe(s));
    END LOOP;
    IF key_low <> 0 OR key_high <> 0 THEN
        INSERT INTO lodd.receipts VALUES (key_low, key_high, fresh);
    END IF;
END $$;

CREATE FUNCTION lodd.rebase(scene bytea, of_log bigint, at_next bigint, at_tip bigint,
                            snapshot bigint, row_count bigint, roots bigint)
RETURNS lodd.outcome LANGUAGE plpgsql AS $$
DECLARE
    s lodd.scenes := lodd.lock(scene);
BEGIN
    IF s.log <> of_log OR s.first >= at_next OR NOT lodd.is_whole(snapshot, row_count) OR NOT EXISTS
       (SELECT FROM lodd.rows WHERE log = of_log AND number = at_next - 1 AND id = at_tip) THEN
        RETURN (4::bigint, 0::bigint, lodd.describe(s));
    END IF;
    s := lodd.take_snapshot(s, snapshot, row_count, roots);
    INSERT INTO lodd.garbage (log, next) VALUES (of_log, at_next);
    s.first := at_next;
    -- Under a stream of moves, a small scene would otherwise be compacted all the time.
    s.compacting_until := now() + interval '10 seconds';
    s.log_size := (SELECT coalesce(sum(length(body) + 100), 0) FROM lodd.rows
                   WHERE log = of_log AND number >= at_next);
    RETURN (0::bigint, 0::bigint, lodd.describe(lodd.announce(s)));
END $$;

-- `daemon` is 0 at first. The last two are the highest that it has seen.
CREATE FUNCTION lodd.join(INOUT daemon bigint, my_plugins text, my_profile text,
                          seen_position bigint, seen_revision bigint,
                          OUT me bigint, OUT was_evicted bigint, OUT has_lost bigint)
LANGUAGE plpgsql AS $$
DECLARE
    others text;
    s lodd.scenes;
    fresh bigint;
BEGIN
    me := lodd.new_id();
    PERFORM pg_advisory_lock(me);
    was_evicted := (daemon <> 0 AND NOT EXISTS
                    (SELECT FROM lodd.daemons WHERE number = daemon FOR UPDATE))::integer;
    PERFORM pg_advisory_xact_lock(x'6C6F6464'::integer, 1);
    SELECT plugins INTO others FROM lodd.daemons
    WHERE number <> daemon AND plugins <> my_plugins AND expires > now();
    IF FOUND THEN
        RAISE 'the other daemons have the custom heuristic types [%], and this one has [%]',
              others, my_plugins;
    END IF;
    WHILE daemon = 0 LOOP
        daemon := lodd.new_id() >> 39;
        daemon := CASE WHEN daemon IN (SELECT number FROM lodd.daemons) THEN 0 ELSE daemon END;
    END LOOP;
    DELETE FROM lodd.daemons WHERE number = daemon;
    INSERT INTO lodd.daemons VALUES (daemon, me, pg_backend_pid(), inet_client_addr(),
                                     now() + lodd.timeout(), my_plugins, my_profile);

    -- Where writes may have been lost, their revisions must not be given out again.
    SELECT (position < seen_position OR bound < seen_revision)::integer INTO has_lost FROM lodd.state;
    IF has_lost = 1 OR NOT EXISTS (SELECT FROM lodd.unbroken WHERE maker = xmin) THEN
        SET LOCAL synchronous_commit = local;
        PERFORM FROM lodd.scenes ORDER BY name FOR UPDATE;
        UPDATE lodd.state
        SET bound = greatest(greatest(bound, seen_revision) + (1 << 26),
                             extract(epoch FROM now()) * 1000000)
        RETURNING bound INTO fresh;
        FOR s IN SELECT * FROM lodd.scenes WHERE log <> 0 LOOP
            s.compacting_until := '-infinity';
            PERFORM lodd.extend(s, fresh, '');
        END LOOP;
        DELETE FROM lodd.unbroken;
        INSERT INTO lodd.unbroken VALUES (pg_current_xact_id()::xid);
    END IF;
    PERFORM lodd.announce_daemons();
END $$;

-- A connection that is left hanging would keep notifications from being freed.
CREATE FUNCTION lodd.evict(me bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    dead lodd.daemons;
BEGIN
    FOR dead IN DELETE FROM lodd.daemons WHERE number IN
                (SELECT number FROM lodd.daemons WHERE expires < now() AND session <> me
                 FOR UPDATE SKIP LOCKED) RETURNING * LOOP
        BEGIN
            PERFORM pg_terminate_backend(dead.pid) WHERE lodd.is_connected(dead.session);
        EXCEPTION WHEN insufficient_privilege THEN
        END;
    END LOOP;
    IF FOUND THEN
        PERFORM lodd.announce_daemons();
    END IF;
END $$;

-- Deletes a few megabytes at most. Gives 1 if there may be more.
CREATE FUNCTION lodd.tidy() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    g lodd.garbage;
    more boolean;
BEGIN
    SET LOCAL synchronous_commit = off;
    IF NOT pg_try_advisory_xact_lock(x'6C6F6464'::integer, 2) THEN
        RETURN 0;
    END IF;
    DELETE FROM lodd.scenes WHERE name IN
        (SELECT name FROM lodd.scenes
         WHERE log = 0 AND (position = 0 OR changed < now() - interval '10 minutes')
         LIMIT 1000 FOR UPDATE SKIP LOCKED);
    more := FOUND;
    DELETE FROM lodd.receipts WHERE ctid = ANY
        (ARRAY(SELECT ctid FROM lodd.receipts WHERE expires < now() LIMIT 1000));
    more := more OR FOUND;
    SELECT * INTO g FROM lodd.garbage WHERE due < now() LIMIT 1;
    IF NOT FOUND THEN
        RETURN more::integer;
    END IF;
    DELETE FROM lodd.rows WHERE log = g.log AND number <=
        (SELECT max(number) FROM
            (SELECT number, sum(length(body)) OVER (ORDER BY number) - length(body) AS before
             FROM lodd.rows WHERE log = g.log AND number < g.next ORDER BY number LIMIT 2000) r
         WHERE before < 4194304);
    IF NOT FOUND THEN
        DELETE FROM lodd.garbage WHERE log = g.log AND next = g.next;
    END IF;
    RETURN 1;
END $$;
