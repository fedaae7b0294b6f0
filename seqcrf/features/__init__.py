"""From tokens to attributes. Nothing here sees a gold label.

An attribute is a template's code, seen through a view: "suffix3 = oma, at the token before".
A word template depends on nothing but the word, so it is read once per word type; a token
template is read for each token. `groups` says which templates and views each group stands for.
"""
