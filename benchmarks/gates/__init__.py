"""How many wrong variants of real bug fixes pass the gates, and how many right ones fail."""
