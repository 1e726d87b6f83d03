"""The annotationqc command."""
