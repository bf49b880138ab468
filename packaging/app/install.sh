#!/bin/sh
# Adds this folder's Afterwit to your menu and PATH. The folder itself stays where it is.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}

mkdir -p "$HOME/.local/bin" "$data/applications" "$data/icons/hicolor/scalable/apps"
ln -sf "$here/afterwit" "$here/afterwit-desktop" "$HOME/.local/bin/"
cp "$here/afterwit.svg" "$data/icons/hicolor/scalable/apps/"
{
    grep -v '^Exec=' "$here/afterwit.desktop"
    printf 'Exec="%s" %%u\n' "$here/afterwit-desktop"
} >"$data/applications/afterwit.desktop"
if command -v update-desktop-database >/dev/null; then
    update-desktop-database "$data/applications"
fi
echo "Afterwit is in your menu, and its commands are in $HOME/.local/bin."
