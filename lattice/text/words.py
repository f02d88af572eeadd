"""English words that say nothing about a topic, and the scripts that put no spaces between words."""

STOP_WORDS = frozenset(
    """
    a about above after again against all also am an and any are aren as at be because been before being below
    between both but by can could couldn d did didn do does doesn doing don done down during each either else
    ever few for from further had hadn has hasn have haven having he her here hers herself him himself his how
    i if in into is isn it its itself just let ll m many may me might more most much must my myself no nor not
    now of off on once only or other our ours ourselves out over own please re s same shall she should
    shouldn so some such t than that the their theirs them themselves then there these they this those through
    to too under until up upon us ve very was wasn we were weren what when where whether which while who whom
    whose why will with would wouldn yet you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3"
"""Kana, Han and Hangul, as the inside of a character class. In UTF-8 each begins with E3 to ED."""

LETTERS = "abcdefghijklmnopqrstuvwxyz"
"""`string` has them too, but compiles a pattern when it is imported."""
