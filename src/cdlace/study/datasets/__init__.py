"""The studies' images: bundled, public or the user's own."""
