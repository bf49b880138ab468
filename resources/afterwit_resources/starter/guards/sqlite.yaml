sqlite-foreign-keys-off:
  - language: python
    regex: '\b(?:(?:aiosqlite|sqlite3)\.connect|apsw\.Connection)\('
    only_if: &has_a_key '(?i)\breferences\s+\w+(?:\s*\(\s*\w+\s*\)|[^\n]*\bon\s+delete\b)'
    unless: '(?i)foreign_keys'
    bad: ["db = sqlite3.connect(path)\ndb.execute('CREATE TABLE comments (post REFERENCES posts ON DELETE CASCADE)')"]
    good: ["db = sqlite3.connect(path)\ndb.execute('PRAGMA foreign_keys = ON')\ndb.execute('CREATE TABLE comments (post REFERENCES posts ON DELETE CASCADE)')"]
  - language: javascript
    regex: '\bnew sqlite3\.Database\('
    only_if: *has_a_key
    unless: '(?i)foreign_keys'
    bad: ["new sqlite3.Database(path).run('CREATE TABLE comments (post REFERENCES posts (id))')"]
    good: ["new sqlite3.Database(path).run('PRAGMA foreign_keys = ON; CREATE TABLE comments (post REFERENCES posts (id))')"]
  - language: sql
    # Inside a transaction the pragma does nothing.
    regex: '(?i)\bbegin(?:\s+(?:deferred|immediate|exclusive|transaction))*\s*;[\s;]*(?P<here>pragma)\s+foreign_keys\s*=\s*(?:on|1|true)\b'
    bad: ["BEGIN;\nPRAGMA foreign_keys = ON;"]
    good: ["PRAGMA foreign_keys = ON;\nBEGIN;"]

sqlite-locked-despite-timeout:
  - language: sql
    regex: '(?i)(?P<here>\bbegin)(?:\s+deferred)?(?:\s+transaction)?\s*;[\s;]*select\s[^;]*\bfrom\b[^;]*+;(?:(?!\s*(?:commit|rollback|end|begin)\b)[^;]*+;){0,8}?\s*(?:update\s+\w+\s+set|insert\s+(?:or\s+\w+\s+)?into|delete\s+from)\b'
    only_if: '(?i)sqlite'
    bad: ["-- SQLite\nBEGIN;\nSELECT n FROM counter;\nUPDATE counter SET n = 2;\nCOMMIT;"]
    good: ["-- SQLite\nBEGIN IMMEDIATE;\nSELECT n FROM counter;\nUPDATE counter SET n = 2;\nCOMMIT;"]

sqlite-wal-file-copy:
  - language: python
    regex: '(?i)\bshutil\.copy(?:2|file)?\(\s*[^,\n]*(?:\.db|\.sqlite3?|\b(?:db|database)_(?:path|file)|\bdatabase)\b[^,\n]*,[^\n]*(?:backup|\.bak)'
    unless: 'wal_checkpoint'
    bad: ["shutil.copy('app.db', 'backup.db')"]
    good: ["live.backup(sqlite3.connect('backup.db'))"]
  - language: bash
    regex: '(?i)(?:^|[;&|])[ \t]*(?:sudo )?(?:cp|rsync|scp)(?: -\S+)* \S*(?:\.db|\.sqlite3?|\$\{?(?:db|database)(?:_path|_file)?\}?)"? [^\n]*(?:backup|\.bak)'
    unless: 'wal_checkpoint|\bstop\b'
    bad: ["cp /srv/app.db /backups/"]
    good: ["sqlite3 /srv/app.db \"VACUUM INTO '/backups/app.db'\""]

fts5-user-text-is-syntax:
  - language: python
    regex: 'MATCH\s+''(?:\{\w+\}|%s|"\s*\+\s*\w+\s*\+\s*")\*?'''
    bad: ["db.execute(f\"SELECT text FROM notes WHERE notes MATCH '{typed}'\")"]
    good: ["db.execute('SELECT text FROM notes WHERE notes MATCH ?', [quoted_words(typed)])"]
  - language: sql
    # A bound value, in a file that shows no sign of quoting it. A vector is matched the same way.
    regex: '(?i)\b(?:where|and)\s+[\w."]+\s+(?P<here>match)\s+(?:\?|[:$@]\w+)'
    paths: ["!*.sql"]
    unless: '""''|''"''|\\"|''"\{|`"\$|(?i:(?:quot|escap|saniti[sz]|_query|phrase)\w*\(|vec0|sqlite.vec|embedding)'
    bad: ["SELECT text FROM notes WHERE notes MATCH ?"]
    good: ["SELECT text FROM notes WHERE notes MATCH '\"' || replace(?, '\"', '\"\"') || '\"'"]
