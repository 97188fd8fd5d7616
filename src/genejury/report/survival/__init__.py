"""The parts of the report that only survival has."""
