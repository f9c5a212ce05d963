"""What a plot shows, worked out and checked before anything is drawn."""
