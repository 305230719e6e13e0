"""Each driver runs one harness, inside that harness's virtual environment.

The modules run there as a copy under another package name, so they import only the standard library
and each other. A driver has one function, `grade(job, access)`, which works in the current folder
and imports its harness only when called.
"""
