"""What can be done for a model at inference time, without training it."""
