"""What a mention means: steps that add to spans after decoding."""
