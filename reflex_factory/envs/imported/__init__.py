"""This package fetches other projects' environments, and hosts their code in the sandbox."""
