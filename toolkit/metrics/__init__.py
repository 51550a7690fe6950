"""The built-in metrics, and the one way to call any metric."""
