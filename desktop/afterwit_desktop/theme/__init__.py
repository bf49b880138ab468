"""How the app looks: colour tokens, fonts, icons and the stylesheet made from them."""
