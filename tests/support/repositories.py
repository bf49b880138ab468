"""Small git repositories with a history of fixes. Their tests are shell, which starts quickly."""

import subprocess

RUN_TESTS = ("sh", "run.sh", "{tests}")
_RUNNER = 'for test; do sh "$test" || failed=1; done\nexit ${failed:-0}\n'


def git(folder, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false"]
    command = ["git", "-C", folder, *who, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, message, files):
    if not (folder / ".git").exists():
        folder.mkdir(exist_ok=True)
        git(folder, "init", "-b", "main")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink() if text is None else (folder / name).write_text(text)
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def expecting(name, value):
    return (
        f'[ "$(cat {name})" = {value} ] || {{ echo "Error: {name} is $(cat {name})"; exit 1; }}\n'
    )


def shop(folder):
    """Returns its two fixes."""
    commit(folder, "Start", {"run.sh": _RUNNER, "tax": "nineteen", "unit": "pound"})
    return [
        commit(folder, message, {name: value, f"tests/test_{name}.sh": expecting(name, value)})
        for message, name, value in (
            ("Mend the tax", "tax", "twenty"),
            ("Use kilos", "unit", "kilo"),
        )
    ]
