"""Why a model chose each label, and what the clusters among its features hold."""
