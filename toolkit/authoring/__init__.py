"""Write a new plugin package."""
