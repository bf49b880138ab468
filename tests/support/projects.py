"""Small projects for `solve` to work on."""

from afterwit.api.assist import SolveRequest

BROKEN = "def total(prices):\n    return sum(prices[1:])\n"
STILL_BROKEN = "def total(prices):\n    return sum(prices[:-1])\n"
MENDED = "def total(prices):\n    return sum(prices)\n"
CHECK = (
    "from cart import total\n\nassert total([1, 2, 4]) == 7, f'the total is {total([1, 2, 4])}'\n"
)

# Applies migration.sql while a write is open, and fails if the next writer has to wait.
_BUSY_TABLE = """\
set -e
grep -qi 'unique index' migration.sql || { echo "error: the migration does nothing"; exit 1; }
psql -qc "CREATE TABLE {table} (id serial PRIMARY KEY, {column} text)"
until_seen() {
  until psql -Atc "SELECT 1 FROM pg_stat_activity WHERE $1" | grep -q 1; do sleep 0.05; done
}
mkfifo open_write
psql -q <open_write &
exec 3>open_write
echo "BEGIN; INSERT INTO {table} ({column}) VALUES ('a');" >&3
until_seen "backend_xid IS NOT NULL AND state = 'idle in transaction'"
psql -v ON_ERROR_STOP=1 -f migration.sql 3>&- &
migration=$!
until_seen "wait_event_type = 'Lock'"
PGOPTIONS="-c lock_timeout=500ms" psql -qc "INSERT INTO {table} ({column}) VALUES ('b')"
echo "COMMIT;" >&3
wait $migration
"""


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def read_files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in paths}


def cart(folder, files=None, **changes):
    """A request to mend a sum that skips an item."""
    write_files(folder, {"cart.py": BROKEN, "decide.py": CHECK} | (files or {}))
    request = {"task": "Make the cart's total right", "command": ("python3", "decide.py")}
    return SolveRequest(folder=folder, **request | changes)


def busy_table(folder, task, table, column):
    script = _BUSY_TABLE.replace("{table}", table).replace("{column}", column)
    write_files(folder, {"under_load.sh": script, "migration.sql": "-- to be written\n"})
    return SolveRequest(task=task, folder=folder, command=("sh", "under_load.sh"), postgres=True)
