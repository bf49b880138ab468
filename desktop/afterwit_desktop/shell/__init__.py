"""The window around the screens: sidebar, menus, palette, status bar and launch duties."""
