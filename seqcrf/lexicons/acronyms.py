"""When an acronym's capitals count.

In ordinary text, capitals tell ALL from "all". A note typed in capitals or in lower case gives no
such sign, so there the spelling decides: "chf" is the acronym, and the ALL of ALL SYSTEMS is not.
"""

import re
from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.text.tokeniser import Tokens

ACRONYM_LETTERS = 4
UNKNOWN = -16  # a token's capitals where they tell nothing; any acronym's sum is then negative
SHOUTED = 3  # words in capitals for each other word, from which a sentence is in capitals
UNCAPITALISED = 50  # words for each that has a capital, from which a document is in lower case

# English words and units that are short enough to be taken for an acronym.
EVERYDAY = frozenset(
    """a i am an as at be by do go he hi if in is it me my no of oh ok on or ox so to up us vs we
    cc cm dl dr ft gm hg hr iu kg km lb mg ml mm mo mr ng nm oz pg pt wk yr bid bpm hrs lbs mcg meq
    mph mrs prn qid rpm tid yrs ace act add ado age ago aid aim air all and ant any ape apt arc are
    arm art ash ask ate bad bag ban bar bat bed bee beg bet big bit bow box boy bud bug bus but buy
    cab can cap car cat cod cop cot cow cry cup cut dad dam day den did die dig dim dip doc dog dot
    dry due dye ear eat egg end era eye fad fan far fat fed fee few fit fix fly fog for fun fur gap
    gas gel get got gum gun gut had ham has hat hay hen her hid him hip his hit hop hot how ice ill
    its jam jar jaw jet job joy key kid kit lab lag lap law lay led leg let lid lie lip log lot low
    mad man map mat may men met mid mix mob mom mud nap net new nil nod non nor not now nut oak odd
    off oil old one opt our out owe own pad pal pan par pat paw pay pea pen per pet pie pig pin pit
    pod pop pot pre pro pub pus put ram ran rap rat raw ray red rib rid rim rod rot row rub run sac
    sad sat saw say sea see set sex she sin sip sir sit six sky son spa sum sun tab tag tan tap tar
    tax tea ten the tie tin tip toe ton too top toy try tub two use van vet via war was wax way web
    wet who why win won yes yet you able ache acid aide also area away baby back ball band base bath
    bear beat been bell bend best bite blue body bond bone born both burn call calm came camp card
    care case cast cell chin city clot code cold come cool cope cord core cost cure cyst damp dark
    dash data date dead deaf deal deep diet disc dish does done door dose down drip drop drug dull
    each ease east easy edge else even ever exam face fact fail fair fall fame fast fear feed feel
    feet fell felt file fill film find fine fire firm fish five flap flat flow fold food foot form
    four free from full gain gait game gave gene girl give goal gone good gray grew grip grow hair
    half hall hand hard harm have head heal hear heat heel held help here high hill hold hole home
    hope host hour hurt idea into iron item join just keep kept kind knee knew know lack lady lamb
    land last late lead leak lean left lens less life lift like limb line link list live load lobe
    long look loop lose loss lost loud love lump lung made main make male many mark mask mass meal
    mean meat meet mice mild mile milk mind mine miss mode mole mood more most move much must nail
    name near neck need next nice nine node none noon norm nose note once only onto open oral over
    pace pack page paid pain pair pale palm park part pass past path peak pick pill pink plan play
    plus poem poor post pull pump pure push race rain rare rash rate read real rest rich ride ring
    rise risk road role roll room root rose rule safe said sale salt same sand save scan scar seat
    seed seem seen self send sent sham shop shot show sick side sign site size skin slip slow snap
    soap soft sole some soon sore sort spot star stay stem step stop such suit sure swim take talk
    tall tape task team tear tell tend term test text than that them then they thin this thus time
    tiny told tone took tool tour town trap tree trip true tube turn twin type unit upon urge user
    vary vein very view wait wake walk wall want ward warm wash wave weak wear week well went were
    west what when whom wide wife wild will wind wine wire wish with word wore work worn yard year
    your zero zone""".split()  # noqa: SIM905
)
# How an English word can be spelt. "chf", "mrsa" and "copd" cannot be words in any text.
_WORD = re.compile(
    r"([^aeiouy]?|[bcfgp][lr]|[dtw]r|[cprstw]h|s[cklmnpqtw]|s[cpt]r|[st]hr|[dt]w|kn)[aeiouy]"
    r"[a-z]*(?<![bcdfgkptv][bdgmnpv])"
)

# What `facts` notes of a word, above the count of its capitals.
_COUNT = 0xFF
_UPPER, _LOWER, _EVERYDAY, _SHORT, _NO_WORD = (1 << bit for bit in range(8, 13))


def is_no_word(word: str) -> bool:
    """Whether a short word is in lower case, yet can only be an abbreviation."""
    spelt = len(word) >= 3 and word.isascii() and word.isalpha() and word.islower()
    return spelt and not (word in EVERYDAY or _WORD.fullmatch(word))


def _kind(word: str) -> int:
    case = _UPPER if word.isupper() else _LOWER if word != word.upper() else 0
    if not case or len(word) > ACRONYM_LETTERS + 2:
        return case
    if word.lower() in EVERYDAY:
        return case | _EVERYDAY
    return case | _SHORT * (len(word) > 1) | _NO_WORD * is_no_word(word)


def facts(words: Sequence[str], capitals: list[int]) -> Ints:
    """One number for each word, for `telling_capitals`."""
    kinds = np.fromiter(map(_kind, words), np.int64, len(words))
    return kinds | np.minimum(np.array(capitals, np.int64), _COUNT)


def _sums(flags: Ints, bounds: Ints) -> Ints:
    return np.diff(np.append(0, (flags != 0).cumsum())[bounds])


def telling_capitals(tokens: Tokens, facts: Ints) -> Ints:
    """For each token, the capitals that it would have in ordinary text, or UNKNOWN."""
    capitals, upper, lower = facts & _COUNT, facts & _UPPER, facts & _LOWER
    unknown = facts & _NO_WORD != 0
    plain = _sums(capitals, tokens.documents) * UNCAPITALISED <= _sums(lower, tokens.documents)
    in_capitals = _sums(upper, tokens.sentences) >= SHOUTED * _sums(lower, tokens.sentences)
    shouted = in_capitals.repeat(np.diff(tokens.sentences))
    unknown |= (facts & _SHORT != 0) & (shouted | plain.repeat(np.diff(tokens.documents)))

    # An everyday word that stands alone between punctuation marks is an item in a list: "PMH: AS".
    (everyday,) = (shouted & (facts & _EVERYDAY != 0)).nonzero()
    if len(everyday):
        worded = np.array([chr(each).isalnum() for each in range(128)])
        beside = worded.take(tokens.characters[tokens.starts], mode="clip") | (upper != 0)
        opens = np.zeros(len(tokens) + 1, bool)
        opens[tokens.sentences] = True
        before = beside[everyday - 1] & ~opens[everyday]
        after = beside.take(everyday + 1, mode="clip") & ~opens[everyday + 1]
        capitals[everyday[before | after]] = 0
    capitals[unknown] = UNKNOWN
    return capitals
