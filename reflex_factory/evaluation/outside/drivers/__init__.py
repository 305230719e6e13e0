"""Runs in a harness's virtual environment, as a copy under another name.

So these modules import only the standard library and each other. A driver has one function,
`grade(job, access)`, which works in the current folder and imports its harness late.
"""
