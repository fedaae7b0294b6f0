"""Linking: which concept of a terminology a mention names. docs/linking.md gives the method."""
