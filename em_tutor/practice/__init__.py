"""Learning by doing: questions, named slips, the code checker and worksheets."""
