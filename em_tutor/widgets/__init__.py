"""Wiring only: controls → position → frame. No arithmetic, and no sentences about EM."""
