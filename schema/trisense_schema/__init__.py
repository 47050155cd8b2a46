"""What the builder and the server agree on: formats, genetic codes and coordinates."""
