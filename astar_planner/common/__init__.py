"""Small tools that every layer shares: array types, text files and checked settings."""
