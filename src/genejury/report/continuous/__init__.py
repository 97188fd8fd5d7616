"""The parts of the report for a continuous outcome."""
