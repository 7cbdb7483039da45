"""Jobs for the trainer: submitting, following and scheduling them."""
