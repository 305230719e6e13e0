"""This package words skills, checks them, stores them and shows them to a model."""
