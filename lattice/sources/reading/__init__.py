"""Works out whose conversations a text, archive or database holds, and turns each into a `Log`."""
