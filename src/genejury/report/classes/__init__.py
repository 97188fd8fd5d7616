"""The parts of the report that only classes have."""
