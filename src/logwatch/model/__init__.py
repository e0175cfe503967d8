"""The immutable types that pass from one stage to the next."""
