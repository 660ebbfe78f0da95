-- One row. Each change raises the revision, which is how a second process notices it.
CREATE TABLE project (
	revision INTEGER NOT NULL,
	secret   TEXT NOT NULL, -- what the page must send
	method   TEXT NOT NULL  -- that makes the suggestions; empty before any training
) STRICT;

CREATE TABLE tags (
	id     INTEGER PRIMARY KEY AUTOINCREMENT,
	name   TEXT NOT NULL,
	colour TEXT NOT NULL,
	key    TEXT NOT NULL
) STRICT;

CREATE TABLE conversations (
	id        INTEGER PRIMARY KEY AUTOINCREMENT,
	name      TEXT NOT NULL UNIQUE,
	source    TEXT NOT NULL, -- the file that it came from
	source_id TEXT NOT NULL  -- its id there
) STRICT;

-- A conversation's utterances have consecutive ids, from first to last.
CREATE TABLE utterances (
	id           INTEGER PRIMARY KEY AUTOINCREMENT,
	conversation INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
	speaker      TEXT NOT NULL,
	text         TEXT NOT NULL,
	message_id   TEXT NOT NULL,
	time         TEXT NOT NULL, -- RFC 3339, or empty
	tag          INTEGER REFERENCES tags,
	accepted     INTEGER NOT NULL DEFAULT 0 -- the tag is a suggestion that was accepted in bulk
) STRICT;
CREATE INDEX utterances_by_conversation ON utterances (conversation);

-- What can be undone and redone. It holds ids, and no text of an utterance.
CREATE TABLE steps (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	name    TEXT NOT NULL,
	undone  INTEGER NOT NULL DEFAULT 0,
	changes TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX steps_by_undone ON steps (undone);
