"""Words that may stand for one another. A model wrote both lists; a bar or a line ends each group."""

from functools import cache

from lattice.cache.terms import stems

# English words whose forms a stemmer does not join.
_FAMILIES = """
    become became|begin began begun|break broke broken|bring brought|build built|buy bought|catch caught
    child children|choose chose chosen|come came|draw drew drawn|drive drove driven|eat ate eaten
    fall fell fallen|feel felt|find found|fly flew flown|forget forgot forgotten|freeze froze frozen
    get got gotten|give gave given|go went gone goes going|grow grew grown|hang hung|hear heard
    hide hid hidden|hold held|index indices|keep kept|know knew known|lead led|leave left|lose lost
    make made|mean meant|meet met|pay paid|person people|rewrite rewrote rewritten|ride rode ridden|run ran
    say said|see saw seen|sell sold|send sent|sing sang sung|speak spoke spoken|spend spent|stick stuck
    swim swam|take took taken|teach taught|tell told|think thought|throw threw thrown|try tried tries
    use using|wear wore worn|win won|write wrote written
"""

# Words that programmers use for much the same thing. A person seldom asks in the words of the answer.
_SYNONYMS = """
    add introduce create|remove delete drop|replace switch swap migrate|move relocate migrate|rename naming
    keep preserve retain|stop abort halt cancel|start launch begin|fail error crash break die
    bug defect regression|fix repair resolve patch|workaround hack|slow latency performance|fast quick speed
    speed throughput rate|hang stall stuck freeze deadlock|timeout deadline
    flaky intermittent nondeterministic|retry attempt|big large huge|small tiny little
    short brief concise shorter|long lengthy verbose longer|limit cap maximum max bound|minimum min
    size bytes|count number|split divide subdivide|merge combine join|trim shorten cut truncate
    duplicate copy|refuse reject deny decline|allow permit accept|forbid ban disallow prohibit|block prevent
    avoid prevent skip|ignore skip|check verify validate confirm|test spec|mock fake stub|real actual live
    show display print render|hide conceal mask redact|leak expose|log trace|warn warning|message wording
    config configuration settings|option flag setting parameter|argument arg parameter param|environment env
    variable var|function func method|directory folder dir|repository repo|documentation docs doc
    changelog release|dependency library package|upgrade update bump|downgrade revert rollback undo
    install setup|build compile|release publish ship|deploy rollout|ci workflow pipeline|lint linter
    review reviewer finding|objection concern downside drawback tradeoff|choose pick select
    prefer favor favour|guess estimate heuristic|authentication auth login|authorization permission
    credential token password secret|security vulnerability|encrypt encryption cipher
    certificate cert tls ssl|database db|column field|cache memoize|memory ram heap|disk storage
    save store persist write|load read|send upload push|download fetch|receive get|request call
    response reply|server backend host|remote server|machine local laptop computer|url link address
    connection socket|network connectivity|concurrent parallel|async asynchronous|lock mutex|race concurrent
    parse decode|serialize encode marshal|empty blank|missing absent lost|null nil none
    wrong incorrect invalid|old legacy stale outdated previous|new fresh|first initial|last final latest
    temporary temp tmp|automatic auto|refactor restructure reorganize reorganise|simplify cleanup
    implement build|ui gui interface|cli command|terminal console shell|output stdout
    image picture screenshot|video recording screencast|colour color|behaviour behavior|style css stylesheet
    button control|page screen view|dialog modal popup|user customer|application app
    information info|specification spec|statistics stats metrics|benchmark bench|initialize init
    synchronize sync|reference ref|pr pull|issue ticket|production prod|development dev|kubernetes k8s
    javascript js|typescript ts|postgres postgresql|regex regexp pattern|compatible compatibility
    brittle fragile
"""


def irregular_forms(word: str) -> list[str]:
    """Returns the forms of an irregular word, itself among them, or nothing for any other word."""
    return _families().get(word, [])


def synonyms(stem: str) -> list[str]:
    """Returns the stems that mean much the same as a stem."""
    return sorted(_synonyms_by_stem().get(stem, set()) - {stem})


@cache
def _families() -> dict[str, list[str]]:
    return {word: family for family in _groups(_FAMILIES) for word in family}


@cache
def _synonyms_by_stem() -> dict[str, set[str]]:
    stemmed = " ".join(stems([_SYNONYMS.replace("\n", "|").replace("|", " | ")]))
    by_stem: dict[str, set[str]] = {}
    for group in _groups(stemmed):
        for stem in group:
            by_stem.setdefault(stem, set()).update(group)
    return by_stem


def _groups(table: str) -> list[list[str]]:
    return [group.split() for group in table.replace("\n", "|").split("|")]
