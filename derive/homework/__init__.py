"""Homework: fair variants of a config, and marking that follows a student's own working."""
