"""The arithmetic as data, and the captions. Every result shown is the engine's own number."""
