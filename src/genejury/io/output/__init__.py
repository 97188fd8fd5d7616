"""Results out: safe text, in files and folders that appear whole."""
