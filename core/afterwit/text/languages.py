"""Tells text in another language from English, which decides the model that reads it."""

import re

from afterwit.text.words import FUNCTION_WORDS

# Function words of German, Spanish, French, Portuguese, Italian and Dutch that are not English too.
_FOREIGN_WORDS = """
    aber als auf aus bei beim das dass dem der des die ein eine einem einen einer im immer ist kann
    kein keine mit nach nicht noch nur oder ohne obwohl sich sind und vom von weil wenn werden wie
    wird wurde zu zum zur
    al como con cuando de del desde el en entre es esta hay la las los nunca para pero por porque
    que se siempre sin sobre su tras un una
    au aux avec ce dans du est et le les ne pas pour quand qui sans sur une
    ao da dos em mas na nao nos quando sem uma che della di dopo il nel sono
    bij een geen het maar naar niet op te van voor wordt
"""
_FOREIGN = frozenset(_FOREIGN_WORDS.split())
_HALF_TYPED = 4


def is_foreign(text: str) -> bool:
    words = [word.strip(".,:;!?¿¡()\"'") for word in text[:2000].lower().split()]
    english = sum(word in FUNCTION_WORDS and len(word) > 2 for word in words)
    marked = sum(word in _FOREIGN or bool(re.search(r"[^\W\x00-\x7f]", word)) for word in words)
    # A short last word may be half typed, and "de" for "deadlock" must not load a second model.
    marked -= any(word in _FOREIGN and len(word) <= _HALF_TYPED for word in words[-1:])
    # Scripts without spaces say a sentence in what splits as one word.
    marked += len(re.findall(r"[^\W\x00-\u036f]", text[:2000])) // 3
    return marked > english and marked * 10 >= len(words)
