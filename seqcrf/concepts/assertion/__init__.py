"""Whether the patient has what a mention names: by cues and their scopes, or as learnt.

The rules follow ConText (Harkema, Dowling, Thornblade and Chapman, "ConText: an algorithm for
determining negation, experiencer, and temporal status from clinical reports", Journal of Biomedical
Informatics 42(5), 2009). A cue gives a value to the mentions in its scope, which runs forward or
backward to a termination term, here called a stop. A pseudo-cue hides a cue that it contains.

Departures: each kind of cue chooses its own stops and may have a greatest distance; a cue may give
the default value, and so make a hole in another's scope; and section headings are recognised.
"""
