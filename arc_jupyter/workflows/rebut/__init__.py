"""The rebuttal: from reviews to a reply that has passed the gates."""
