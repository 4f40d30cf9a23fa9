"""The hook's processes: the client that a host starts, and the resident that answers it."""
