redirect-truncates-input:
  - language: bash
    regex: |-
      (?x)
      (?: ^ | [;&({`|] | \)[ ] ) [ \t]*+ (?= (?> "(?:[^"\\\n]|\\.)*+" | '[^']*+' | [\\|]\n | [^\n>] )*? (?:>|\btee\b) )
      (?: (?:then|do|else|if|sudo|!) [ \t]+ )*+ (?! (?:echo|printf|print|rm|touch|for|case|test|basename|which|ssh|docker|podman|kubectl|adb)\b | \[ )
      # The command, and all up to the file, be it through a pipe.
      (?: [^\s;&|<>"'()\\] )*+
      (?: "(?:[^"\\\n]|\\.)*+" | '[^']*+' | \\[\s\S] | \|(?!\|)\s*+ | \d>&\d | 2>>?[ ]?[\w/.]+ | \$\([^()\n]*\) | [^\n;&|>"'()\\] )*?
      (?<=[\s<]) (?<!-o[ ]) (?<!output[ ]) (?P<quote>["'])? (?:\./)?
      (?: \$\{? (?P<variable>\w++|\(\w+\)) \}?+ (?P<inside>[^\s;&|<>"'()]*+)
        | (?!-|/dev/) (?P<file> (?<=["'])[^"'\n$]*\.\w+ | (?=[^\s;&|<>"'()]*[./A-Z{]) (?!\$) [^\s;&|<>"'()]++ ) )
      (?(quote)(?P=quote)) (?P<after>[^\s;&|<>"'()]*+) (?=[\s>|;)]) (?: [ ]*;[ ]*\} | [ ]*\)(?=[ ]*>) )?
      (?: "(?:[^"\\\n]|\\.)*+" | '[^']*+' | \\[\s\S] | \|(?!\|)\s*+ | \d>&\d | 2>>?[ ]?[\w/.]+ | [^\n;&|>"'()\\] )*?
      (?: (?<![2-]) &?>\|? | \|\s*(?:sudo[ ]+)?tee[ ] ) (?:[ \t]|\\\n)* ["']? (?:\./)?
      (?: \$\{? (?P=variable) \}?+ "? (?P=inside) | (?P=file) ) ["']? (?P=after) "? (?=[\s;&|)`]|\Z)
    bad:
      - sort list.txt >list.txt
      - "jq '.version = \"2\"' \"$file\" \\\n  > \"${file}\""
      - cat notes.md | grep -v draft | tee notes.md
      - tr -d '\r' < data.csv > ./data.csv
    good:
      - sort list.txt >list.txt.new && mv list.txt.new list.txt
      - sort -o list.txt list.txt  # and never sort list.txt >list.txt
      - echo "$name" > "$name"
      - grep -v old $list > ${list}.new
      - sed -e '/ -> / d' links.txt
      - "help='\nSee the API page -> API\n'"
      - grep error app.log >> errors.log
      - ssh web cat /etc/hosts > /etc/hosts
  - language: bash
    # A name with no dot or slash is a file only to a program that reads files.
    regex: '(?:^|[;&|(]|\b(?:do|then|sudo) )[ \t]*(?:cat|sort|uniq|tac|head|tail|cut|tr|iconv|fmt|envsubst|(?:sed|awk|grep|jq)(?: -\w+)* +(?:''[^'']*''|"[^"\n]*"|[^\s-]\S*))(?: +[^\s;&|>]+)*?(?: +| *< *)(?P<file>[a-z][\w-]*)(?: *\|[^\n;&|>]+)* *> *(?P=file)(?=[\s;&)]|\Z)'
    bad: ["sort -u hosts > hosts"]
    good: ["grep errors log > errors"]
  - language: bash
    regex: '(?<![>2])>[ \t]*(?!/dev/)(?P<file>[^\s;&|<>]+)[ \t]+<[ \t]*(?P=file)(?=[\s;&|)]|\Z)'
    bad: ["sort > list.txt < list.txt"]
    good: ["sort > sorted.txt < list.txt"]

pipeline-hides-failure:
  - language: bash
    # Where the last command keeps what the first one gave, and so succeeds on nothing.
    regex: &kept_output '^[ \t]*(?!(?:echo|printf|cat|yes|if|while|until)\b)(?:[A-Z_]+=\S*+ )*+[a-z./][^\n|;&"'']*(?:(?:"[^"\n]*"|''[^''\n]*''|\\\n|2>&1|\|(?!\|)(?<!\|\|))[^\n|;&"'']*)*(?:\\\n\s*)?\|\s*(?:sudo )?(?:gzip|gunzip|pigz|tar|bzip2|xz|zstd|lz4|gpg|tee|psql|mysql|aws s3 cp)\b(?![^\n]*\|\|)'
    only_if: '\A#!.*bash|^set -(?:\w*e|o errexit)'
    unless: 'pipefail|PIPESTATUS'
    bad: ["#!/bin/bash\nset -e\npg_dump shop | gzip >shop.sql.gz"]
    good: ["#!/bin/bash\nset -euo pipefail\npg_dump shop | gzip >shop.sql.gz"]
  - language: bash
    # GitHub sets pipefail only where a step or the defaults name their shell.
    regex: *kept_output
    paths: ["**/.github/workflows/*"]
    unless: 'pipefail|PIPESTATUS|shell: *["'']?(?:bash|pwsh)'
    bad: ["pytest | tee test.log"]
    good: ["set -o pipefail\npytest | tee test.log"]

unquoted-variable-splits:
  - language: bash
    # Only one file's name, given to a command that takes files: lists and options must split.
    rule:
      all:
        - any: [{kind: simple_expansion}, {kind: expansion}, {kind: command_substitution}]
        - has: {pattern: $NAME}
        - any:
            - regex: '(?-u)^\$\{?(?:[1-9@]|(?i:f|src|source|dest|dst|target|(?:\w*_)?(?:file|filename|path|dir|folder)))\}?$'
            - regex: '^(\$\(|`)(dirname|pwd|realpath|readlink)[ )`]'
            # Whatever its name, it holds a file's if a loop takes it from a glob.
            - inside: {stopBy: end, kind: for_statement, regex: '^for \S+ in [^;\n]*\*', has: {field: variable, pattern: $NAME}}
      any:
        - inside: {matches: takes-files}
        - inside: {kind: concatenation, inside: {matches: takes-files}}
        - inside: {kind: unary_expression, regex: '^-[defs] ', inside: {regex: '^\[ '}}
        - {regex: '@', inside: {kind: command, regex: '^exec\s'}}
    utils:
      takes-files:
        kind: command
        regex: '^(?:sudo )?(?:cp|mv|rm|cd|mkdir|rsync)\s'
    # zsh does not split, and a name that the script spells out, or that mktemp makes, has no space.
    paths: ["!*.zsh*"]
    unless: '\A#(?:!.*zsh|compdef)|^[ \t]*(?:ENV|ARG) \g<NAME>[ =]\S+$|^[ \t]*(?:\w+ )?\g<NAME>(?:=["'']?[\w./-]+["'']?|="?(?:\$\(|`)mktemp(?: [\w./ "-]+)?[)`]"?| in [\w./ -]+(?:; *do)?)$'
    bad: ["cp $file archive", "rm -rf $BUILD_DIR/cache", "exec tool $@", "cd $(dirname $0)", "[ -f $file ]", "for song in *.mp3; do mv $song old; done"]
    good: ['cp "$file" archive', 'rm $RM_FLAGS "$BUILD_DIR"/cache', "file=notes.txt\nrm $file", "dir=$(mktemp -d)\ncd $dir", "[[ -f $file ]]"]

crlf-in-shell-script:
  - regex: '\A#![^\n]*\b(?:ba|da|z|k)?sh\b[^\n]*\r$'
    paths: ["*"]
    bad: ["#!/bin/sh\r\nset -e\r\n"]
    good: ["#!/bin/sh\nset -e\n"]
  # Only the first such line, since one cure mends them all.
  - regex: '\A(?:[^\r\n]*+\n)*+(?P<here>[^\r\n]*+\r)$'
    paths: ["*.sh", "*.bash"]
    bad: ["set -e\ncd site\r\n"]
    good: ["printf 'done\\r\\n'\n"]
