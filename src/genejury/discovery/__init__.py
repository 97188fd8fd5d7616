"""The main job, put together."""
