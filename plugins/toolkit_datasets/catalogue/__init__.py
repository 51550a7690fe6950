"""Public datasets by name. Their files are downloaded on first use."""
