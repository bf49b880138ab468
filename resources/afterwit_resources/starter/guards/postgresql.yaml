unique-index-blocks-writes:
  - language: sql
    paths: &postgresql ["!*sqlite*", "!*mysql*", "!*mariadb*", "!*mssql*", "!*sqlserver*", "!*oracle*"]
    regex: |-
      (?xi)
      \b create \s+ unique \s+ index \s+ (?!concurrently\b) (?:if \s+ not \s+ exists \s+)?
      (?:(?:"[^"\n]+"|[^\s;`\[]+) \s+)? on \s+ (?!only\b) (?:[\w${}]+\.|"[^"\n]+"\.)? "? (?P<table>(?<=")[^"\n]+|[\w$%?\#{}]+) "?
      \s* (?:using \s+ \w+ \s*)? \(
    # Nobody writes to a table that the same file creates, and other databases lock differently.
    unless: &new_table '(?i)\bcreate\s[\w\s]{0,30}?(?:table|view)\s+(?:if\s+not\s+exists\s+)?(?:(?:\S+\.)?\W{0,2}|(\w+)\b(?s:.*)\balter\s+table\s+\1\s+rename\s+to\s+)\g<table>(?!\w)|sqlite|mysql|innodb'
    bad:
      - CREATE UNIQUE INDEX customers_email ON customers (email);
      - "create unique index if not exists\n  customers_email\n  on public.customers using btree (lower(email));"
    good:
      - CREATE UNIQUE INDEX CONCURRENTLY customers_email ON customers (email);
      - "CREATE TABLE tags (name text);\nCREATE UNIQUE INDEX tags_name ON tags (name);"
      - "CREATE TABLE t2 (name text);\nALTER TABLE t2 RENAME TO tags;\nCREATE UNIQUE INDEX ON tags (name);"
      - "-- CREATE UNIQUE INDEX customers_email ON customers (email);"
  - language: sql
    paths: *postgresql
    regex: |-
      (?xi)
      \b alter \s+ table \s+ (?:if \s+ exists \s+)? (?:only \s+)? (?:[\w${}]+\.|"[^"\n]+"\.)? "? (?P<table>(?<=")[^"\n]+|[\w$%?\#{}]+) "? \s
      [^;`]{0,1000}? \b add \s+
      (?: (?:constraint \s+ (?:"[^"\n]+"|\S+) \s+)? unique \s* (?:nulls \s [\w\s]{0,20})? \(
        | (?!constraint\b|unique\b) [^;,`]{1,200}? \s unique \s* (?:[,;]|not\b|default\b|\Z) )
    unless: *new_table
    bad:
      - "ALTER TABLE customers\n  ADD CONSTRAINT customers_email UNIQUE (email);"
      - alter table customers add column code text unique;
    good:
      - ALTER TABLE customers ADD CONSTRAINT customers_email UNIQUE USING INDEX customers_email;
  - language: python
    paths: *postgresql
    regex: |-
      (?x)
      \b op \. (?: create_unique_constraint | create_index
        (?= \( (?:[^()]|\([^()]*\))*? \b unique \s*=\s* True )
        (?! \( (?:[^()]|\([^()]*\))*? concurrently \s*=\s* True ) )
      \( (?:[^(),]|\([^()]*\))+ , \s* (?:table_name=)? ["']? (?P<table>\w+)
    unless: 'create_table\(\s*["'']?\g<table>\b|(?i:sqlite|mysql)'
    bad: ["op.create_index('customers_email', 'customers', ['email'], unique=True)"]
    good: ["op.create_index('customers_email', 'customers', ['email'], unique=True, postgresql_concurrently=True)"]
  - language: ruby
    paths: *postgresql
    regex: '\badd_index[ (]+[:"''](?P<table>\w+)(?!(?:.*,\s*\n)*.*concurrently)(?:.*,\s*\n)*?.*\bunique(?::| =>) true'
    unless: 'create_table[ (]+[:"'']\g<table>\b'
    bad: ["add_index :customers, :email, unique: true"]
    good: ["add_index :customers, :email, unique: true, algorithm: :concurrently"]
  - language: elixir
    paths: *postgresql
    regex: '\bcreate(?:_if_not_exists)?[ (]+unique_index\(\s*[:"](?P<table>\w+)(?!(?:[^()]|\([^()]*\))*concurrently: true)'
    unless: '\bcreate\w*[ (]+table\(\s*[:"]\g<table>\b'
    bad: ["create unique_index(:customers, [:email])"]
    good: ["create unique_index(:customers, [:email], concurrently: true)"]

not-in-with-null:
  - language: sql
    regex: |-
      (?xi)
      (?: \b not \s+ (?:[\w."]+ \s+)? in | \b not \s* \( \s* [\w."]+ \s+ in | (?:<>|!=) \s* all ) \s* (?:\(\s*)++
      (?: select \s++ (?:distinct \s++ (?:on \s* \([^()]*\) \s*+)?+)?+ (?!coalesce\b|ifnull\b)
          # The row to keep of each group is picked by a key, and user_id is that of users.
          (?! (?:min|max)\( | (?P<row>\w+)_id \s+ from \s+ (?P=row)s? \s* (?:\)|where\b) )
          (?:\w+\(\s*)*+
          (?P<whole> (?:"?\w+"?\.)?+ "? (?P<column>\w*+) "?+ )
          # A key is never NULL, unless an outer join makes it so.
          (?: (?<!\bid) (?<!\bid") (?<!\browid) (?<!\bctid) (?<!\boid) | (?=[^;()]{0,300}? \b(?:left|right|full)\b) )
          (?! (?:[^();]{0,80}\)(?=\s*from\b))? (?:[^();]|\((?:[^()]|\([^()]*\))*+\)){0,2000}? \b(?P=column)"? \s+ (?:is \s+ not \s+ null|notnull) \b )
          # Nor is a column that the subquery's first condition compares.
          (?! [^();]{0,500}? \b where \s+ (?P=whole) \s* (?:[=<>]|like\b) (?![^();]*\bor\b) )
          [^;]{0,500}? \b from \b
        | with \s+ (?:recursive \s+)? \w+ \s+ as \s* \( \s* select \b )
    bad:
      - SELECT * FROM customers WHERE id NOT IN (SELECT customer_id FROM orders);
      - "delete from tags\nwhere id not in\n  (\n    select distinct p.tag_id\n    from posts p\n  );"
    good:
      - SELECT * FROM customers c WHERE NOT EXISTS (SELECT FROM orders WHERE customer_id = c.id);
      - SELECT * FROM customers WHERE id NOT IN (SELECT customer_id FROM orders WHERE customer_id IS NOT NULL);
      - SELECT * FROM users WHERE email NOT IN (SELECT lower(email) FROM bans WHERE email IS NOT NULL);
      - DELETE FROM orders WHERE customer_id NOT IN (SELECT id FROM customers);
      - DELETE FROM users WHERE seq NOT IN (SELECT min(seq) FROM users GROUP BY email);
      - "DELETE FROM orders WHERE customer_id NOT IN (\n  SELECT\n    id\n  FROM customers);"
      - DELETE FROM orders WHERE customer_id NOT IN (SELECT customer_id FROM customers);
      - SELECT * FROM tags WHERE name NOT IN (SELECT DISTINCT ON (p.tag) p.tag FROM posts p WHERE p.tag > 'a');
      - SELECT * FROM orders WHERE state NOT IN ('paid', 'sent'); -- and not in (select state from closed)
  - language: sql
    regex: '\b(?:NOT\s+IN|(?i:where|and|or)\s+[\w."]+\s+not\s+in)\s*\((?:\s*(?:\d+|''[^''\n]*'')\s*,)*\s*(?i:null)\s*[,)]'
    only_if: '(?i)not\s+in\s*\('
    bad: ["SELECT * FROM orders WHERE state NOT IN ('paid', NULL);"]
    good: ["SELECT * FROM orders WHERE state NOT IN ('paid', 'sent');"]
