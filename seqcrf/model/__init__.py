"""The tagger: training it, running it and saving it."""
