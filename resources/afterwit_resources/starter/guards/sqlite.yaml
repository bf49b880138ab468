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
  - language: go
    regex: '\bsqlx?\.(?:Open|Connect)\("sqlite3?"'
    only_if: *has_a_key
    unless: '(?i)foreign_keys|_fk='
    bad: ['sql.Open("sqlite3", "app.db"); db.Exec("CREATE TABLE comments (post REFERENCES posts (id))")']
    good: ['sql.Open("sqlite3", "app.db?_fk=1"); db.Exec("CREATE TABLE comments (post REFERENCES posts (id))")']
  - language: python
    regex: '\bcreate_(?:async_)?engine\(\s*f?["'']sqlite'
    only_if: '\bForeignKey\(.*\bondelete='
    unless: '(?i)pragma\s+foreign_keys'
    bad: ["create_engine('sqlite:///app.db')\npost = Column(ForeignKey('posts.id', ondelete='CASCADE'))"]
    good: ["create_engine('postgresql:///app')\npost = Column(ForeignKey('posts.id', ondelete='CASCADE'))"]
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
    regex: &copies_it |-
      (?xi)
      # It is a backup by the name of its function, or by that of the copy.
      (?P<function> \b(?:def|function) [ ] \w*back_?up .* (?:\n (?!.*\b(?:def|function)[ ]) .*){0,10}? \n .*? )?
      (?P<here> \b (?:shutil\.copy(?:2|file)? | copyFile(?:Sync)?) \( ) \s*
      [^,\n]* (?:\.db | \.sqlite3? | \b(?:db|database)_?(?:path|file) | \bdatabase) \b [^,\n]* ,
      (?(function) | .* (?:backup|\.bak) )
    unless: 'wal_checkpoint'
    bad: ["shutil.copy('app.db', 'backup.db')", "def backup(target):\n    shutil.copy(db_path, target)"]
    good: ["live.backup(sqlite3.connect('backup.db'))"]
  - language: javascript
    regex: *copies_it
    unless: 'wal_checkpoint'
    bad: &copy ["fs.copyFileSync(dbPath, `${dbPath}.bak`)"]
    good: &backup ["await db.backup(`${dbPath}.bak`)"]
  - {language: typescript, regex: *copies_it, unless: 'wal_checkpoint', bad: *copy, good: *backup}
  - language: bash
    regex: '(?i)(?:^(?:(?:[\d*/,-]+[ \t]+){5}(?:root )?)?|[;&|])[ \t]*(?:sudo )?(?:cp|rsync|scp)(?: -\S+)* \S*(?:\.db|\.sqlite3?|\$\{?(?:db|database)(?:_path|_file)?\}?)"? [^\n]*(?:backup|\.bak)'
    unless: 'wal_checkpoint|\bstop\b'
    bad: ["cp /srv/app.db /backups/"]
    good: ["sqlite3 /srv/app.db \"VACUUM INTO '/backups/app.db'\""]

fts5-user-text-is-syntax:
  - language: python
    regex: 'MATCH\s+''(?:\{\w+\}|%s|"\s*\+\s*\w+\s*\+\s*")\*?'''
    bad: ["db.execute(f\"SELECT text FROM notes WHERE notes MATCH '{typed}'\")"]
    good: ["db.execute('SELECT text FROM notes WHERE notes MATCH ?', [quoted_words(typed)])"]
  - language: sql
    # A bound value, in a file that neither quotes it nor spells it out. A vector is matched the same way.
    regex: '(?i)\b(?:where|and)\s+[\w."]+\s+(?P<here>match)\s+(?:\?|[:$@]\w+)'
    paths: ["!*.sql"]
    unless: '""''|''"''|\\"|''"[{%]|`"\$|(?i:(?:quot|escap|saniti[sz]|_query|phrase)\w*\(|match \?["''],\s*[(\[]["'']\w+["''],?[)\]]|vec0|sqlite.vec|embedding)'
    bad: ["SELECT text FROM notes WHERE notes MATCH ?"]
    good: ["SELECT text FROM notes WHERE notes MATCH '\"' || replace(?, '\"', '\"\"') || '\"'"]
