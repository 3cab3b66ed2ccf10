"""The tables of the index."""

# A change of this text makes every index be rebuilt. Raise the number when reading changes.
SCHEMA = """
-- 1
CREATE TABLE shelves (shelf BLOB PRIMARY KEY, stamp TEXT);
CREATE TABLE unreadable (shelf BLOB, name BLOB, cause TEXT);
-- Keys rise with the date, so every search can stop as soon as its page is full.
CREATE TABLE files (
    key INTEGER PRIMARY KEY, shelf BLOB, name BLOB, unread INTEGER, deleted INTEGER,
    id TEXT, day TEXT, heading TEXT
);
CREATE UNIQUE INDEX files_by_name ON files (shelf, name);
CREATE INDEX files_by_shelf ON files (shelf);
CREATE INDEX files_by_unread ON files (shelf, unread);
CREATE INDEX files_by_id ON files (id);
CREATE TABLE links (key INTEGER, link TEXT, PRIMARY KEY (key, link)) WITHOUT ROWID;
CREATE INDEX links_by_link ON links (link);
CREATE TABLE people (
    key INTEGER, address TEXT, name TEXT, PRIMARY KEY (key, address, name)
) WITHOUT ROWID;
CREATE VIRTUAL TABLE texts USING fts5(
    sender, recipients, content, tokenize = 'trigram case_sensitive 1', columnsize = 0
);
CREATE TRIGGER forget AFTER DELETE ON files BEGIN
    DELETE FROM links WHERE key = old.key;
    DELETE FROM people WHERE key = old.key;
    DELETE FROM texts WHERE rowid = old.key;
END
"""
