"""The Flask app: pages for people, and a JSON API for programs."""
