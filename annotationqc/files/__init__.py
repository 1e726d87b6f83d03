"""Reading and writing that every part shares."""
