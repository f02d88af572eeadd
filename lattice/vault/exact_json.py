from lattice.text.exact_json import dumps as dumps
from lattice.text.exact_json import loads as loads
