"""The pipeline's stages, and the driver that runs any one of them.

`pipeline.py` lists the stages, `stage.py` says what a stage is, and `driver.py` builds, gates and
publishes one.
"""
