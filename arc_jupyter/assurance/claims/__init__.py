"""A model translates a text's claims into queries without seeing the results; code runs them and judges."""
