"""What every part needs and none is about: errors, settings, arrays, files and progress."""
