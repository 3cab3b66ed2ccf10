"""What the pages, the API and the commands show. Nothing here writes."""
