force-push-drops-commits:
  - language: bash
    rule:
      kind: command
      regex: |-
        (?x)
        ^ (?: (?:[^\s"']|"[^"]*"|'[^']*')+ [\s\\]+ )*?
        (?: (?:\S*/)? git (?:\.exe)? | "?\$\{?GIT\}?"? ) [\s\\]+
        (?: (?:(?:-[cC]|--git-dir|--work-tree) [\s\\]+ | -) (?:[^\s"']|"[^"]*"|'[^']*')+ [\s\\]+ )*
        "?push"? [\s\\]+
        (?: (?:[^\s"']|"[^"]*"|'[^']*')+ [\s\\]+ )*?
        (?: ["']? (?:--force|-[uvqd]*f[uvqd]*) ["']? (?:[\s\\]|$) | ["']? \+ [\w$\{@.] )
      not:
        has: {field: name, regex: '^(echo|printf|print|grep|log\w*|info|warn\w*|error|die|Write-\w+)$'}
    bad:
      - git push --force
      - "git -C site push origin \\\n  main -uf"
      - git push origin +HEAD:main
    good:
      - git push --force-with-lease --force-if-includes origin main
      - "git push --follow-tags && rm -f site.zip  # never git push --force"
      - echo "Do not run git push --force"
  - language: python
    regex: '\b(?:git|origin|remote\w*(?:\([^()]*\))?)\.push\((?:[^()]|\([^()]*\))*?\bforce\s*=\s*True'
    bad: ["repo.remotes.origin.push(branch, force=True)"]
    good: ["repo.remotes.origin.push(branch, force_with_lease=True)"]

shallow-clone-has-no-tags:
  - language: bash
    regex: '(?:^|[;&|(`])[ \t]*(?:git[ \t]+(?:-C \S+ )?(?:describe\b(?![^\n]*--exact-match)|tag (?:--sort|--list|-l)\b)|(?:python3? -m )?setuptools_scm\b)'
    only_if: 'actions/checkout|\bclone\b.*--depth|GIT_DEPTH: *["'']?[1-9]'
    unless: 'fetch-depth: *["'']?0|--unshallow|fetch\b.*(?:--tags|refs/tags)|fetch-tags: *true'
    bad: ["git clone --depth 1 \"$url\" .\nversion=$(git describe --tags)"]
    good: ["git clone --depth 1 \"$url\" .\ngit fetch --unshallow --tags\nversion=$(git describe --tags)"]
  - language: yaml
    # Each job of a workflow has its own clone, so the cure in one does not help the next.
    regex: |-
      (?x)
      \bsteps: (?= (?:(?!\bsteps:)[\s\S])*? actions/checkout )
      (?: (?! \bsteps: | fetch-depth:[ ]*["']?[0$] | fetch-tags | \bgit[ ](?:fetch|pull|clone)\b ) [\s\S] )*?
      (?: run: | [;&|(`\n] ) [ \t]*+ (?P<here> git[ ]describe\b(?!.*--exact-match) | python3?[ ]-m[ ]setuptools_scm\b )
    only_if: 'fetch-depth'
    bad:
      - "steps:\n  - {uses: actions/checkout@v4, with: {fetch-depth: 0}}\n---\nsteps:\n  - uses: actions/checkout@v4\n  - run: git describe"
    good:
      - "steps:\n  - {uses: actions/checkout@v4, with: {fetch-depth: 0}}\n  - run: git describe"
