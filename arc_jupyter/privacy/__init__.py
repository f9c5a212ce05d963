"""The one door: what of the user's material may enter a prompt, a recording or an export."""
