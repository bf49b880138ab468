mutable-default-argument:
  - language: python
    paths: ["!*.pyi"]
    rule:
      any: [{kind: default_parameter}, {kind: typed_default_parameter}]
      has:
        field: value
        any:
          - {kind: list}
          - {kind: dictionary}
          - {kind: set}
          - {kind: list_comprehension}
          - {kind: dictionary_comprehension}
          - {kind: set_comprehension}
          - kind: call
            regex: '^(collections\.)?(list|dict|set|bytearray|defaultdict|deque|Counter|OrderedDict)\('
          - any: [{kind: binary_operator}, {kind: parenthesized_expression}]
            has: {any: [{kind: list}, {kind: dictionary}]}
            not: {has: {kind: string}}
      not:
        any:
          # A name with an underscore is shared on purpose, and such a type is never changed.
          - has: {field: name, regex: '^_'}
          - has: {field: type, regex: '(?-u)^["'']?(\w+\.)*(Optional\[)?(Sequence|Mapping|Iterable|Collection|AbstractSet)\b'}
          # A copy made in a loop is the cure for closures that see the last value.
          - has: {field: value, regex: '(?-u)^(list|dict|set)\(\w+\)$'}
            inside: {kind: for_statement, stopBy: end}
          - has: {field: name, pattern: $NAME}
            inside: {precedes: {kind: block, stopBy: end, has: {has: {matches: copied}}}}
    utils:
      copied:
        any:
          - pattern: $NAME = list($NAME)
          - pattern: $NAME = dict($NAME)
          - pattern: $NAME = set($NAME)
          - pattern: $NAME = $NAME.copy()
    bad:
      - "def add(item, basket=[]):\n    basket.append(item)"
      - "async def fetch(\n    url: str,\n    *,\n    headers: dict[str, str] = dict(),\n): ..."
    good:
      - "def add(item, basket=None):\n    basket = [] if basket is None else basket"
      - "def add(item, basket=[]):\n    basket = list(basket)\n    basket.append(item)"
      - "def show(columns=(), order: Sequence[str] = []): ..."
      - "add('tea', basket=[])  # not def add(item, basket=[])"

closures-in-a-loop:
  - language: python
    only_if: '\blambda\b|^([ \t]*+)(?:async )?(?:for|while) .*(?:\n(?:\1[ \t].*)?)*?\n\1[ \t]+(?:async )?def '
    rule:
      any: [{kind: lambda}, {kind: function_definition}]
      all:
        - inside: {matches: loop, stopBy: {matches: closure}}
        - any:
            - {kind: lambda, matches: kept}
            - all:
                - any:
                    - has: {field: name, pattern: $NAME}
                    - inside: {kind: assignment, has: {field: left, kind: identifier, pattern: $NAME}}
                - matches: kept-by-name
            - inside:
                kind: decorated_definition
                has: {kind: decorator, regex: '(?-u)^@[\w.]*\.(route|get|post|command|register|connect|on\w*|task)\b'}
        - has:
            field: body
            any: [{matches: late-name}, {has: {matches: late-name, stopBy: end}}]
      not:
        inside:
          stopBy: {matches: loop}
          precedes:
            stopBy: end
            any:
              - {kind: break_statement}
              - {kind: return_statement}
              - {kind: expression_statement, regex: '\.(join|result|wait)\(\)$'}
          not: {matches: loop}
    utils:
      closure:
        any: [{kind: lambda}, {kind: function_definition}]
      loop:
        any:
          - {kind: for_statement}
          - {kind: while_statement}
          - {kind: list_comprehension}
          - {kind: set_comprehension}
          - {kind: dictionary_comprehension}
          - {kind: generator_expression}
      binds:
        any:
          - {kind: for_statement}
          - {kind: for_in_clause}
          - {kind: assignment}
          - {kind: augmented_assignment}
        has: {field: left, matches: target}
      # In a for loop, a plain assignment differs by round only if it uses the loop's variable.
      varies:
        matches: binds
        any:
          - not: {kind: assignment}
          - inside: {kind: while_statement, stopBy: {matches: loop}}
          - has:
              stopBy: end
              kind: identifier
              pattern: $SOURCE
              inside:
                stopBy: end
                kind: for_statement
                has: {field: left, any: [{pattern: $SOURCE}, {has: {pattern: $SOURCE, stopBy: end}}]}
      target:
        any:
          - {kind: identifier, pattern: $VARIABLE}
          - {kind: pattern_list, has: {matches: target}}
          - {kind: tuple_pattern, has: {matches: target}}
      # A name that the closure reads when it is called, and that the loop sets on each round.
      late-name:
        kind: identifier
        pattern: $VARIABLE
        not:
          any:
            - inside: {kind: attribute, field: attribute}
            - inside: {kind: keyword_argument, field: name}
            - inside: {any: [{kind: parameters}, {kind: lambda_parameters}], stopBy: {matches: closure}}
        inside:
          stopBy: {matches: closure}
          matches: closure
          not:
            any:
              - has: {matches: binds, stopBy: end}
              - has:
                  field: parameters
                  has:
                    any:
                      - {kind: identifier, pattern: $VARIABLE}
                      - has: {nthChild: 1, kind: identifier, pattern: $VARIABLE}
          inside:
            stopBy: {matches: closure}
            matches: loop
            any: [{matches: varies}, {has: {matches: varies, stopBy: {matches: closure}}}]
      kept-by-name:
        inside:
          stopBy: {matches: closure}
          matches: loop
          has:
            stopBy: {matches: closure}
            any:
              - {kind: identifier, pattern: $NAME}
              - {kind: call, pattern: $NAME($$$), inside: {inside: {regex: '(?-u)^[\w.]*(create_task|ensure_future)\('}}}
            matches: kept
      # It outlives its round. One that is handed to sorted() or the like does not.
      kept:
        inside:
          any:
            - {kind: yield}
            - {kind: list_comprehension}
            - {kind: set_comprehension}
            - {kind: dictionary_comprehension}
            - {kind: generator_expression, inside: {regex: '^(list|tuple|dict)\('}}
            - {kind: augmented_assignment}
            - {kind: list, inside: {kind: binary_operator, inside: {kind: assignment}}}
            # A lazy filter() that wraps itself runs only after the loop.
            - kind: argument_list
              inside: {inside: {any: [{pattern: '$ALL = filter($_, $ALL)'}, {pattern: '$ALL = map($_, $ALL)'}]}}
            - {kind: assignment, has: {field: left, any: [{kind: subscript}, {kind: attribute}]}}
            - any:
                - {kind: tuple}
                - {kind: list}
                - {kind: pair}
                - {kind: dictionary}
                - {kind: parenthesized_expression}
              matches: kept
            - kind: keyword_argument
              any:
                - has: {field: name, regex: '(?-u)^(command|callback|target|handler|action|python_callable|on_?\w+)$'}
                - {matches: kept, not: {has: {field: name, regex: '^key$'}}}
            - kind: argument_list
              inside:
                any:
                  - has:
                      field: function
                      regex: '(?-u)(^|\.)(append(left)?|add(_\w+|[A-Z]\w*)?|insert|extend|update|setdefault|setattr|put(_nowait)?|push|register\w*|connect|\w*bind\w*|on(_\w+)?|subscribe|listen|watch|submit|schedule\w*|enqueue|defer|do|after|call_(soon\w*|later|at)|run_in_executor|apply_async|create_task|ensure_future|singleShot|signal|Thread|Timer|Process|property)$'
                  - has: {field: function, regex: '(?-u)(^|\.)([A-Z]\w*|partial|delayed)$'}
                    matches: kept
    bad:
      - "handlers = [lambda: name for name in names]"
      - "for key, text in labels.items():\n    Button(root, text=text, command=lambda: choose(key))"
      - "for n in range(3):\n    def scale(x):\n        return x * n\n    scalers.append(scale)"
    good:
      - "handlers = [lambda name=name: name for name in names]"
      - "for name in names:\n    handlers.append(partial(handle, name))"
      - "for column in columns:\n    tables.append(sorted(rows, key=lambda row: row[column]))"
      - "for n in range(3):\n    def scale(x, n=n):\n        return x * n\n    scalers.append(scale)"

naive-and-aware-datetimes:
  - language: python
    # Times without a zone do no harm among themselves, so the other side has to show one.
    only_if: '\b(?:datetime|dt)\.(?:utcnow|now)\(\s*\)'
    unless: '\.tzinfo\b|tzinfo=None|make_naive|\b\g<NOW>\.(?:astimezone|replace)\('
    rule:
      matches: meets-now
      has: {matches: zoned}
    utils:
      <<: &now
        meets-now:
          any: [{kind: comparison_operator}, {pattern: $_ - $_}]
          has:
            any:
              - matches: now
              - kind: identifier
                pattern: $NOW
                inside:
                  stopBy: end
                  follows:
                    stopBy: end
                    has: {kind: assignment, all: [{has: {field: left, pattern: $NOW}}, {has: {field: right, matches: now}}]}
        now:
          regex: '(?s-u)^\(?(\w+\.)?(datetime|dt)\.(utcnow|now)\(\s*\)(\s*[-+]\s*[\w.]*delta\((?u:.)*)?$'
      zoned:
        any:
          - matches: made-with-a-zone
          - kind: identifier
            pattern: $OTHER
            inside:
              stopBy: end
              follows:
                stopBy: end
                has: {kind: assignment, all: [{has: {field: left, pattern: $OTHER}}, {has: {field: right, matches: made-with-a-zone}}]}
      made-with-a-zone:
        any: [{kind: call}, {kind: binary_operator}]
        regex: '(?-u)\btz(info)?=|timezone\.(utc|now)|\.now\(\w|\bUTC\b|pytz|ZoneInfo|astimezone|localize\(|isoparse|parsedate_to_datetime|\+00:00|%z'
    bad:
      - "sent = datetime.fromtimestamp(stamp, timezone.utc)\nlag = datetime.utcnow() - sent"
      - "now = datetime.now()\nis_over = isoparse(token['expires']) < now"
    good:
      - "sent = datetime.fromtimestamp(stamp, timezone.utc)\nlag = datetime.now(timezone.utc) - sent"
      - "sent = datetime.fromtimestamp(stamp)\nlag = datetime.now() - sent"
  - language: python
    # A stored time, where the file takes it from a library or a service that gives it a zone.
    only_if: '(?s)\A(?=.*?(?:datetime|dt)\.(?:utcnow|now)\(\s*\)).*?(?:^(?:from|import) (?:\w+, )*(?:django|boto3|github|kubernetes|google|azure|discord|requests|httpx)\b|timezone=True)'
    # Where it keeps a time without a zone, it may be reading its own.
    unless: '\.tzinfo\b|tzinfo=None|make_naive|\b\g<NOW>\.(?:astimezone|replace|isoformat)\(|now\(\)\)?\.isoformat|(?:\.\w+ = |\] = |\w=|["'']: )\(?(?:(?:\w+\.)?datetime\.(?:utc)?now\b|\g<NOW>\b)'
    rule:
      matches: meets-now
      has:
        any:
          - matches: stored
          - kind: identifier
            pattern: $OTHER
            inside:
              stopBy: end
              follows:
                stopBy: end
                has: {kind: assignment, all: [{has: {field: left, pattern: $OTHER}}, {has: {field: right, matches: stored}}]}
    utils:
      <<: *now
      stored:
        any:
          # A model's column, as in User.created, makes SQL, and a constant is a length of time.
          - any: [{kind: attribute}, {kind: subscript}]
            not: {regex: '(?-u)^[A-Z]|\.[A-Z_]+$'}
          - {kind: call, regex: '(?-u)^[\w.]*(fromisoformat|parse|parse_datetime)\('}
    bad: ["import boto3\nis_old = item['LastModified'] < datetime.now() - timedelta(days=30)"]
    good: ["import boto3\nis_old = item['LastModified'] < datetime.now(UTC) - timedelta(days=30)"]

csv-byte-order-mark:
  - language: python
    regex: |-
      (?x)
      (?: \bDictReader\( \s* | (?P<variable>\b\w+) [ ]*=[ ]* | \bwith \s+ ) (?P<owner>[\w.]*?) \.? (?P<here>open) \( (?=\s*(?P<path>[^\s,()]*))
      (?! (?:[^()]|\([^()]*\))*? (?: ["'][wax][+tb]*["'] | (?i:sig|utf.?16|latin|cp\d|8859)[\w-]*["'] | encoding=\w ) )
      (?:[^()]|\([^()]*\))*+ \)
      (?: (?:\s+ as \s+ (?P<handle>\w+))? .* (?:\n.*){0,4}?
          \b (?: DictReader | csv\.reader (?=.*\n.*=[ ]*next\() ) \( \s* (?:(?P=variable)|(?P=handle)) \b
        | (?(variable)(?!)) (?=\s*[,)]) )
      # Excel marks its CSV files, and writes no tab-separated UTF-8.
      (?! [^()]* delimiter=["']\\t )
    only_if: 'DictReader|csv\.reader'
    # A file that the program or its test wrote has no mark.
    paths: &no_tests ["!test_*", "!*_test.py", "!tests/", "!test/"]
    unless: '(?:\bopen\(\s*\g<path>,|\b\g<owner>\.open\()\s*(?:mode=)?["''][wax]'
    bad:
      - "with open(path, encoding='utf-8', newline='') as file:\n    rows = list(csv.DictReader(file))"
      - "rows = csv.DictReader(open('export.csv'))"
    good:
      - "with open(path, encoding='utf-8-sig', newline='') as file:\n    rows = list(csv.DictReader(file))"
      - "rows = csv.DictReader(open(log))\nwriter = csv.writer(open(log, 'a'))"
  - language: python
    # An upload or a download, which is decoded and never opened.
    regex: |-
      (?x)
      (?: (?P<variable>\b\w+) [ ]*=[ ]* | \bDictReader\( ) .*?
      (?P<here> \.(?:decode|read_text)\( | \b(?:TextIOWrapper|iterdecode)\( (?:[^(),\n]|\(\))+ ,? [ ]* )
      (?:encoding=)? (?:["'](?i:utf-?8)["'])? [,)]
      (?(variable) .* (?:\n.*){0,4}? \bDictReader\( .*? \b(?P=variable)\b )
    only_if: 'DictReader'
    paths: *no_tests
    unless: '(?i)utf.8.sig|\\ufeff|BOM_UTF8'
    bad: ["text = upload.read().decode('utf-8')\nrows = csv.DictReader(io.StringIO(text))"]
    good: ["text = upload.read().decode('utf-8-sig')\nrows = csv.DictReader(io.StringIO(text))"]

subprocess-pipe-deadlock:
  - language: python
    regex: |-
      (?x)
      ^ [ \t]* (?: (?P<child>[\w.]+) [ ]*=[ ]* | with [ ] ) (?:await[ ])? [\w.]*? (?:Popen|create_subprocess_\w+) \(
      (?= (?:[^()]|\([^()]*\))*? \bstd(?:out|err) [ ]*=[ ]* [\w.]*PIPE ) (?:[^()]|\([^()]*\))*+ \)
      (?: [ ]as[ ] (?P<named>\w+) )?
      (?: (?! \.std(?:out|err)\b | \.(?:communicate|kill|terminate|send_signal)\b | \bdef[ ] | [(,][ ]*(?P=child)[,)] ) [\s\S] ){0,500}?
      (?P<here> (?:(?P=child)|(?P=named)) \.wait\(
        # Or a loop that polls, and reads nothing.
        | ^(?P<indent>[ \t]*) while [ ] (?:(?P=child)|(?P=named)) \.poll\(\) [ ]is[ ]None:
          (?= (?: \n+ (?P=indent) [ \t] (?!.*(?:std(?:out|err)|read|communicate)) .* )++ (?!\n+(?P=indent)[ \t]) ) )
    bad: ["child = subprocess.Popen(command, stdout=subprocess.PIPE)\nchild.wait()\noutput = child.stdout.read()"]
    good:
      - "child = subprocess.Popen(command, stdout=subprocess.PIPE)\noutput, _ = child.communicate()"
      - "child = Popen(command, stdout=PIPE)\noutput = child.stdout.read()\nchild.wait()"

money-in-floats:
  - language: python
    regex: |-
      (?xi)
      # A float that is only shown, stored or divided loses no cent. One that is added or multiplied can.
      (?<![a-z]) cents (?![a-z]) [\w"'\]]* [ ]* [+]?= [ ]* (?:(?:int|round)\()? float\( (?!["']-?(?:inf|nan))
      | (?P<added> (?:\+=|-=|\bsum\() [ ]* )? \bfloat\( [^()\n]*?
        (?<![a-z]) (?:prices?|cents|dollars|salary|subtotal|refund|usd|amount(?=["']|\w*\)[ ]*\*[ ]*100\b)) (?![a-z])
        (?(added) | (?:[^()\n]|\([^()\n]*\))* \)+ [ ]* \* (?!\*) )
      | (?:price|amount|dollars|usd) [\w"'\]]* [ ]*\*[ ]* 100 \) \.astype\( ["']? (?:np\.)? int
    only_if: 'float\(|astype\('
    bad: ["cents = int(float(text) * 100)", "total += float(row['unit_price'])"]
    good: ["cents = int(Decimal(text) * 100)", "ratio = float(text)", "point = {'price': float(row.price)}"]
  - language: python
    # A product with 100 that is cut off, where a name says that it is money.
    regex: &cut_off |-
      (?xi)
      (?: (?<!per) cents (?![a-z]) .*? (?:\n.*?){0,2}? | ^ (?= .*? (?:price|amount|dollars|usd) ) .*? )
      (?P<here> \b (?:int|floor|trunc|parseInt) \( ) (?!round|Math\.round)
      (?: 100(?:\.0)? [ ]*\*[ ]* (?:[^()/\n]|\([^()\n]*\))+ | (?:[^()/\n]|\([^()\n]*\))+? \*[ ]* 100(?:\.0)? ) \)
    only_if: &hundred '(?s)\A(?=.*?(?:\* ?100\b|\b100(?:\.0)? ?\*)).*?(?i:cents|price|amount|dollars|usd)'
    unless: 'Decimal|Fraction'
    bad: ["charge(int(price * 100))", "def to_cents(value):\n    return int(100 * value)"]
    good: ["charge(int(Decimal(price) * 100))", "percent = int(share * 100)"]
  - language: javascript
    regex: *cut_off
    only_if: *hundred
    bad: &cut ["const cents = Math.floor(parseFloat(text) * 100);"]
    good: &kept ["const percent = Math.floor(share * 100);"]
  - {language: typescript, regex: *cut_off, only_if: *hundred, bad: *cut, good: *kept}
