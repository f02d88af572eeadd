"""English words whose forms a stemmer does not join."""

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
_FAMILY_OF = {
    word: family.split()
    for line in _FAMILIES.splitlines()
    for family in line.split("|")
    for word in family.split()
}


def irregular_forms(word: str) -> list[str]:
    return _FAMILY_OF.get(word, [])
