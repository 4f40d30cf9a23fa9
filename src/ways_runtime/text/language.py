"""Telling that a prompt is not in English, from its script or its commonest words."""

import re
import unicodedata
from collections import Counter

from ways_runtime.text.said import without_code_and_links
from ways_runtime.text.words import STOP_WORDS

# None of these is an English word, or common in code.
_COMMON_WORDS = {
    "de": "der das und ist nicht ein eine einen ich wir bitte mit für auf den dem wie warum kannst "
    "diese dieser noch auch wird sind zu im bei mal nach wenn aber",
    "es": "el los las una es está por para con pero cómo qué puedes cuando este esta hay que y se "
    "al lo del muy más",
    "fr": "le les des une est pas je nous pour avec dans sur cette ce qui peux tu et il ça que du "
    "au mais très",
    "pt": "não uma você para com está isso que em um por mais ao da dos meu quando esse essa pode",
    "it": "il che non una per sono questo questa della puoi gli di è nel quando perché",
    "nl": "het een niet ik voor deze kun je wij naar ook maar dat zijn",
    "pl": "nie się jest że czy jak dla proszę tego przez ale możesz",
    "tr": "bir bu için değil ile ve neden nasıl çok lütfen ama",
    "vi": "không của và là cho này được tôi giúp với bị",
    "id": "yang tidak ini untuk dengan tolong saya bisa itu dari",
}
_WORDS_OF = {code: frozenset(words.split()) for code, words in _COMMON_WORDS.items()}
# By the first word of a letter's Unicode name. Japanese mixes its own letters with Chinese ones.
_SCRIPTS = {
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "CJK": "zh",
    "HANGUL": "ko",
    "CYRILLIC": "ru",
    "ARABIC": "ar",
    "HEBREW": "he",
    "GREEK": "el",
    "THAI": "th",
    "DEVANAGARI": "hi",
}
_LETTERS = re.compile(r"(?<![\w./@-])[^\W\d_]+(?![\w/-]|\.\w)")
_CHARS_READ = 600
_FEWEST_WORDS = 2
_FEWEST_LETTERS = 4


def foreign_language(text: str) -> str | None:
    """Its code, or None for English and for a text that is too short to tell."""
    said = without_code_and_links(text[: 4 * _CHARS_READ])[:_CHARS_READ].lower()
    words = _LETTERS.findall(said)
    english = sum(word in STOP_WORDS and len(word) > 2 for word in words)
    if not said.isascii():
        names = (unicodedata.name(letter, "?").split()[0] for letter in said if letter.isalpha())
        letters = Counter(_SCRIPTS[name] for name in names if name in _SCRIPTS)
        # An English prompt may quote a few words of another script.
        if letters.total() >= _FEWEST_LETTERS and english < _FEWEST_WORDS:
            return "ja" if letters["ja"] else letters.most_common(1)[0][0]
    counts = {code: len(common.intersection(words)) for code, common in _WORDS_OF.items()}
    code = max(counts, key=counts.__getitem__)
    has_accent = not all(word.isascii() for word in words)
    return code if counts[code] + has_accent >= max(_FEWEST_WORDS, english + 1) else None
