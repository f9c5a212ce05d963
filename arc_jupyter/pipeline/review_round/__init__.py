"""One round of review and revision, for stages 18 to 20 and for the review workflow."""
