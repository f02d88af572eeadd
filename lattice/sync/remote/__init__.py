"""How a store lies in a git repository elsewhere: in the clear, or encrypted."""
