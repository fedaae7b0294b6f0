"""Choosing a file's format, and handing the file to that format's reader or writer."""
