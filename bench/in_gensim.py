"""gensim, in a Python of its own, since it has no build for 3.14 or later. `make` sets one up."""

import os
import pickle
import subprocess
from pathlib import Path

PYTHON = Path(
    os.environ.get("GENSIM_PYTHON", Path(__file__).parents[1] / ".venv/gensim/bin/python")
)
_WRAPPER = """
import pickle, sys
from gensim.models import KeyedVectors, Word2Vec
code, given = pickle.load(sys.stdin.buffer)
globals().update(given)
exec(code)
pickle.dump(result, sys.stdout.buffer)
"""


def run(code, **given):
    """The `result` that this code makes of these variables."""
    task = pickle.dumps((code, given))
    done = subprocess.run([PYTHON, "-c", _WRAPPER], input=task, stdout=subprocess.PIPE, check=True)
    return pickle.loads(done.stdout)


def word2vec(**options):
    """The words, and their vectors."""
    return run("wv = Word2Vec(**options).wv; result = wv.index_to_key, wv.vectors", options=options)
