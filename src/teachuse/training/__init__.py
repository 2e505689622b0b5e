"""Teaching a table to a device, and measuring what it learned."""
