"""The demo's sample, installed as `seqcrf.data`."""
