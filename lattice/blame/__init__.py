"""From code to the conversation that wrote it, by matching git's added lines against the logs' edits.

why          `lattice why`: who wrote a commit, a range of commits or some lines
lines        `lattice blame`: who wrote each line of a file
results      what both return
turns        the prompt that led to an edit, and what the agent said of it
tracing      follows lines back through history
attribution  the edits that a change is matched against
matching     which edit wrote each line that one change adds
moves        which of those lines the change only moved or reformatted
alignment    the stretches that two texts share, however they are wrapped
edits        the edits that may have been made to a file
places       whether a path in a log is a file of this checkout
changes      what a commit or the working tree changed in a file
checkout     runs git, in a way that changes nothing and runs nothing else
"""
